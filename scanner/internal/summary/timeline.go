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

// buildTimeline lists deployments, task stops and service events. It merges equal entries between two deployments.
func buildTimeline(document model.Redacted) (merged []result.TimelineEvent) {
	health := optional.Value(document.Health)
	entries := slices.Concat(listDeploymentEvents(document), listStopEvents(health.StoppedTasks), listServiceEvents(&health))
	slices.SortStableFunc(entries, func(a, b result.TimelineEvent) int { return a.At.Compare(b.At) })
	indexByText := map[string]int{}
	for _, next := range entries {
		if next.Kind == result.TimelineDeployment {
			clear(indexByText)
		}
		if i, repeats := indexByText[next.Text]; repeats {
			merged[i].At = next.At
			merged[i].Count++
		} else {
			indexByText[next.Text], merged = len(merged), append(merged, next)
		}
	}
	slices.SortStableFunc(merged, func(a, b result.TimelineEvent) int { return a.At.Compare(b.At) })
	return merged
}

func newTimelineEvent(at int64, kind, text string) result.TimelineEvent {
	return result.TimelineEvent{At: fromUnixSeconds(at), Since: fromUnixSeconds(at), Count: 1, Kind: kind, Text: text}
}

// deploymentOutcomes maps a deployment status or rollout state to its description.
var deploymentOutcomes = map[string]string{
	"SUCCESSFUL": "It succeeded.", "STOPPED": "It was stopped.", "ROLLBACK_SUCCESSFUL": "It was rolled back.", "ROLLBACK_FAILED": "It failed, and so did its rollback.",
	"ROLLBACK_IN_PROGRESS": "It is being rolled back.", "ROLLBACK_REQUESTED": "It is being rolled back.", "COMPLETED": "It succeeded.", "FAILED": "It failed.",
	"IN_PROGRESS": "It has not finished.", "PENDING": "It has not finished.", "STOP_REQUESTED": "It is being stopped.",
}

// listDeploymentEvents merges the service's deployments, which have revisions, with the deployment history, which goes back further.
func listDeploymentEvents(document model.Redacted) (events []result.TimelineEvent) {
	const maxStartSkew = 120 // seconds between two records of one deployment
	health := optional.Value(document.Health)
	var entries []model.PastDeployment
	if latest := health.LatestDeployment; latest != nil {
		entries = append(entries, *latest)
		for _, earlier := range latest.Earlier {
			entries = append(entries, model.PastDeployment{Status: earlier.Status, CreatedAt: earlier.CreatedAt})
		}
	}
	for _, current := range health.Deployments {
		index := slices.IndexFunc(entries, func(past model.PastDeployment) bool {
			return max(past.CreatedAt-current.CreatedAt, current.CreatedAt-past.CreatedAt) <= maxStartSkew && (past.Revision == nil || *past.Revision == current.Revision)
		})
		if index >= 0 {
			entries[index].Revision = &current.Revision
			continue
		}
		if current.State != "FAILED" && strings.HasPrefix(optional.Value(health.LatestDeployment).Status, "ROLLBACK") {
			current.State = "" // the state describes the rollback
		}
		entries = append(entries, model.PastDeployment{Status: current.State, Revision: &current.Revision, CreatedAt: current.CreatedAt})
	}
	for _, set := range optional.Value(document.Running.Service).TaskSets {
		entries = append(entries, model.PastDeployment{Revision: set.Revision, CreatedAt: set.CreatedAt})
	}
	for _, deployment := range entries {
		text := "A deployment began."
		if name := optional.Value(deployment.Revision).Name; name != "" {
			text = "The deployment of " + name + " began."
		}
		if deployment.CreatedAt != 0 {
			events = append(events, newTimelineEvent(deployment.CreatedAt, result.TimelineDeployment, strings.TrimSpace(text+" "+deploymentOutcomes[deployment.Status])))
		}
	}
	return events
}

func listStopEvents(tasks []model.Task) (events []result.TimelineEvent) {
	for _, task := range tasks {
		var details []string
		for _, container := range task.Containers {
			switch code := optional.Value(container.ExitCode); {
			case container.Reason != "" && !strings.Contains(task.Reason, container.Reason):
				details = append(details, container.Name+": "+container.Reason)
			case code != 0 || container.ExitCode != nil && task.StopCode == essentialExited:
				details = append(details, fmt.Sprintf("%s exited with code %d", container.Name, code))
			}
		}
		if task.Reason != "" && (len(details) == 0 || task.StopCode != essentialExited) {
			details = slices.Insert(details, 0, task.Reason)
		}
		verb := " stopped"
		if task.StopCode == failedToStart {
			verb = " did not start"
		}
		text := strings.TrimSuffix("A task of "+task.Revision.Name+verb+": "+strings.Join(details, "; "), ": ")
		events = append(events, newTimelineEvent(cmp.Or(task.StoppedAt, task.CreatedAt), result.TimelineStop, removeIDs(text)))
	}
	return events
}

// ECS's stop codes.
const (
	essentialExited = "EssentialContainerExited"
	failedToStart   = "TaskFailedToStart"
)

var (
	servicePrefixPattern = regexp.MustCompile(`^\(?service \S+?\)?(?:, taskSet \S+)? `)
	leadingVerbPattern   = regexp.MustCompile(`^(?:has|was|is) `)
	// routineEventPattern matches the consequences of a task start or stop, which the timeline already has.
	routineEventPattern = regexp.MustCompile(`\b(?:de)?registered \S+ (?:targets?|instances?) in\b|has begun draining connections`)
	// idPattern matches per-task ids, which would prevent merging equal events.
	idPattern        = regexp.MustCompile(`:? ?\((?:task|deployment|instance) [^()\s]+\)|[;.,]? ?[Rr]equest ?(?:ID|Id|id): [\w-]+`)
	groupARNPattern  = regexp.MustCompile(`arn:[\w-]+:elasticloadbalancing:[\w-]+:\d+:targetgroup/([\w-]+)/\w+`)
	guideLinkPattern = regexp.MustCompile(` For more information, see .*$`)
)

func removeIDs(text string) string {
	return strings.TrimSpace(groupARNPattern.ReplaceAllString(idPattern.ReplaceAllString(guideLinkPattern.ReplaceAllString(text, ""), ""), "$1"))
}

// listServiceEvents uses health.AllEvents or, for a snapshot, the subsets of it that are stored.
func listServiceEvents(health *model.Health) (events []result.TimelineEvent) {
	entries := slices.Concat(health.AllEvents, health.Events, health.EventsSinceSteadyState, health.FailureEvents)
	if health.SteadyAt != 0 && len(health.AllEvents) == 0 {
		entries = append(entries, model.Event{Timestamp: health.SteadyAt, Message: "has reached a steady state."})
	}
	slices.SortFunc(entries, func(a, b model.Event) int {
		return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Message, b.Message))
	})
	for _, event := range slices.Compact(entries) {
		text := removeIDs(servicePrefixPattern.ReplaceAllString(event.Message, ""))
		if routineEventPattern.MatchString(text) || len(health.StoppedTasks) > 0 && strings.HasPrefix(text, "has started") {
			continue
		}
		target := "ECS: "
		if leadingVerbPattern.MatchString(text) {
			target = "The service "
		}
		events = append(events, newTimelineEvent(event.Timestamp, result.TimelineServiceEvent, target+text))
	}
	return events
}
