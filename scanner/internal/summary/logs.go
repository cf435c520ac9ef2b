package summary

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// describeLogs returns the command that reads the log stream of the last failed task or, if there is none, the workload's log group.
func describeLogs(document model.Redacted, profile string) *result.Logs {
	task, exited := findLastFailure(document)
	definition := cmp.Or(findDefinition(document, task.Revision), document.Running.Definition, document.Declared.Definition)
	if definition == nil || len(definition.Containers) == 0 {
		return nil
	}
	containers := sortMainFirst(document.Name, definition.Containers, optional.Value(document.Running.Service).LoadBalancers)
	container := containers[max(0, slices.IndexFunc(containers, func(container model.Container) bool { return slices.Contains(exited, container.Name) }))]
	region := cmp.Or(container.LogRegion, document.Region)
	switch {
	case slices.Contains(container.UnknownSettings, "logConfiguration") || container.LogDriver == "awslogs" && !areKnown(container.LogGroup, region):
		return &result.Logs{Description: "The log group of " + container.Name + " is sensitive or not known."}
	case container.LogDriver == "":
		return &result.Logs{Description: "The container " + container.Name + " has no log driver, so its logs are not sent anywhere."}
	case container.LogDriver != "awslogs":
		return &result.Logs{Description: "The container " + container.Name + " sends its logs through " + container.LogDriver + "."}
	case isLogGroupMissing(document, container.LogGroup):
		return &result.Logs{Description: "The log group " + container.LogGroup + " does not exist, so there are no logs to read."}
	case document.Running.Definition == nil && optional.Value(document.Plan).Action == "create":
		return &result.Logs{Description: "It is not deployed yet, so there are no logs to read."}
	}

	const hour = 3600
	hours, description, arguments := int64(1), "The last hour of its log group:", []string{"aws", "logs", "tail", container.LogGroup}
	switch {
	case task.ID == "" && slices.ContainsFunc(optional.Value(document.Health).StoppedTasks, func(task model.Task) bool { return task.StopCode == failedToStart }):
		description = "A task that does not start writes no log. The last hour of the log group:"
	case task.ID != "" && definition.Revision == task.Revision && areKnown(container.LogStreamPrefix, container.Name):
		description = "Container " + container.Name + " of the task that failed last:"
		arguments = append(arguments, "--log-stream-names", container.LogStreamPrefix+"/"+container.Name+"/"+task.ID)
		hours = (document.Now-cmp.Or(task.StoppedAt, document.Now))/hour + 2
	case task.ID != "":
		description, hours = "Its log group; the task that failed last is "+task.ID+":", (document.Now-cmp.Or(task.StoppedAt, document.Now))/hour+2
	}
	arguments = append(arguments, "--since", fmt.Sprintf("%dh", hours), "--region", region)
	if profile != "" {
		arguments = append(arguments, "--profile", profile)
	}
	for i, argument := range arguments {
		if !shellSafePattern.MatchString(argument) {
			arguments[i] = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
	}
	return &result.Logs{Description: description, Command: strings.Join(arguments, " ")}
}

// isLogGroupMissing uses the start-up checks or, if they did not find the group, the newest stopped task's error.
func isLogGroupMissing(document model.Redacted, group string) bool {
	requirements := slices.Concat(optional.Value(document.Startup).LogGroups, optional.Value(optional.Value(document.FailedRevision).Startup).LogGroups)
	for _, requirement := range requirements {
		if requirement.Name == group && requirement.Met != nil {
			return !*requirement.Met && requirement.Cause != "destroyed" // a group that a plan destroys still exists
		}
	}
	tasks := optional.Value(document.Health).StoppedTasks
	if len(tasks) == 0 || tasks[0].Revision != optional.Value(document.Running.Definition).Revision {
		return false
	}
	return strings.Contains(tasks[0].Reason, "log group does not exist")
}

// shellSafePattern matches an argument that needs no shell quoting.
var shellSafePattern = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// areKnown reports whether no text is empty or contains a placeholder such as (sensitive1).
func areKnown(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return text == "" || strings.Contains(text, "(") })
}

// findLastFailure returns the newest task that ran and then failed, with the containers that caused the stop. Its ID is empty if there is none.
func findLastFailure(document model.Redacted) (last model.Task, exited []string) {
	health := optional.Value(document.Health)
	for _, task := range slices.Concat(health.StoppedTasks, health.ImpairedTasks) {
		var killed, completed []string
		exited = nil
		for _, container := range task.Containers {
			// ECS stops the other containers of a task with SIGTERM (143), and then SIGKILL (137).
			if code := optional.Value(container.ExitCode); (code == 137 || code == 143) && container.Reason == "" {
				killed = append(killed, container.Name)
			} else if code != 0 {
				exited = append(exited, container.Name)
			} else if container.ExitCode != nil && isEssential(findDefinition(document, task.Revision), container.Name) {
				completed = append(completed, container.Name)
			}
		}
		switch {
		case strings.Contains(task.Reason, "health check"):
			return task, nil
		case len(exited) > 0 && (task.StopCode == essentialExited || task.StopCode == failedToStart || task.StoppedAt == 0):
			return task, exited
		case len(killed) > 0 && len(completed) > 0 && task.StopCode == essentialExited:
			return task, completed
		case len(killed) > 0 && task.StopCode == essentialExited:
			return task, killed
		}
	}
	return model.Task{}, nil
}

// isEssential defaults to true, as ECS does, if definition is nil.
func isEssential(definition *model.Definition, name string) bool {
	return definition == nil || slices.ContainsFunc(definition.Containers, func(container model.Container) bool { return container.Name == name && container.Essential })
}

func findDefinition(document model.Redacted, revision model.Revision) *model.Definition {
	for _, definition := range document.Definitions() {
		if revision.Name != "" && definition.Revision == revision {
			return definition
		}
	}
	return nil
}
