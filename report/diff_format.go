package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// maxDescribedFields limits the fields described per container or resource, unless the output is verbose.
const maxDescribedFields = 8

var (
	// containerPathPattern is unambiguous, because a container name cannot contain a dot.
	containerPathPattern = regexp.MustCompile(`(?s)^containers\.([^.]*)\.?(.*)$`)
	arnPrefixPattern     = regexp.MustCompile(`arn:[\w-]+:[\w-]+:[\w-]*:\d*:(?:secret:|parameter|[\w-]+/)?`)
	targetGroupIDPattern = regexp.MustCompile(`/[0-9a-f]{16}\b`)
	digestPattern        = regexp.MustCompile(`(sha256:[0-9a-f]{12})[0-9a-f]+`)

	// keyFields are the fields, besides images, that are described for a created resource.
	keyFields          = []string{"containers", "cpu", "memory", "desired_count", "schedule_expression", "min_capacity", "max_capacity"}
	fieldLabelReplacer = strings.NewReplacer(
		"environment.", "variable ", "secrets.", "secret ", "logConfiguration.options.", "log option ", "dockerLabels.", "label ", "tags.", "tag ",
		"volumes.", "volume ", "network_configuration.", "", "executionRoleArn", "execution role", "taskRoleArn", "task role",
		"portMappings", "ports", "load_balancer.target_group_arn", "target group", "task_definition", "revision", "desired_count", "desired count",
		"runtimePlatform.cpuArchitecture", "architecture", "ecs_target.", "", "target.ecs_parameters.", "", "schedule_expression_timezone", "time zone", "schedule_expression", "schedule",
	)
)

// fieldScope identifies what a changed field belongs to: a container, the rest of the task definition, or the resource.
type fieldScope struct {
	name        string
	isContainer bool
	notDeployed bool
}

// splitFieldPath returns the scope of field, and its path relative to that scope.
func splitFieldPath(change *result.Change, field result.ChangedField) (fieldScope, string) {
	if match := containerPathPattern.FindStringSubmatch(field.Path); match != nil && field.InDefinition {
		return fieldScope{match[1], true, field.NotDeployed}, match[2]
	}
	scope := fieldScope{notDeployed: field.NotDeployed}
	switch {
	case change.Action == result.Create: // unnamed scope: the size and the count share one line
	case field.InDefinition:
		scope.name = "task"
	case change.Kind == model.KindService:
		scope.name = "service"
	case change.Kind != "":
		scope.name = "trigger"
	}
	return scope, field.Path
}

// describeChange returns one line per fieldScope, such as "app: image 1.4.0 → 1.5.0; variable FEATURE added".
func describeChange(change *result.Change, verbose bool) (lines []string) {
	parts := groupBy[[]result.ChangedField](change.Differences, func(field result.ChangedField) fieldScope {
		scope, _ := splitFieldPath(change, field)
		return scope
	})
	hasDeployedFields := slices.ContainsFunc(change.Differences, func(field result.ChangedField) bool { return !field.NotDeployed })
	for _, fields := range parts {
		scope, _ := splitFieldPath(change, fields[0])
		line := strings.Join(describeFields(change, fields, verbose), "; ")
		if line == "" {
			continue
		}
		if scope.notDeployed && hasDeployedFields {
			scope.name += " (not deployed)"
		}
		lines = append(lines, strings.TrimPrefix(scope.name+": "+line, ": "))
	}
	return lines
}

func describeFields(change *result.Change, fields []result.ChangedField, verbose bool) (descriptions []string) {
	isNew := change.Action == result.Create
	var rest []string
	for _, field := range fields {
		scope, path := splitFieldPath(change, field)
		switch {
		case scope.isContainer && path == "" && field.After == result.Present:
			if isNew = true; change.Action != result.Create {
				descriptions = append(descriptions, "new container")
			}
		case scope.isContainer && path == "":
			descriptions = append(descriptions, "container removed")
		case path == "image":
			descriptions = append(descriptions, describeField(path, field, isNew))
		case isNew && !verbose && (scope.isContainer || !slices.Contains(keyFields, path)):
		default:
			rest = append(rest, describeField(path, field, isNew))
		}
	}
	descriptions = append(descriptions, rest...)
	if listed, omittedCount := limitList(descriptions, maxDescribedFields, verbose); omittedCount > 0 {
		return append(listed, "and "+formatCount(omittedCount, "more field"))
	}
	return descriptions
}

func describeField(path string, field result.ChangedField, isNew bool) string {
	name := fieldLabelReplacer.Replace(path)
	before, after := abbreviateValues(path, field.Before, field.After)
	isPlaceholder := func(value string) bool {
		return value == result.Redacted || value == result.Present || value == result.AfterApply
	}
	switch {
	case isNew && after == result.AfterApply:
		return name + " " + strings.Trim(after, "()")
	case isNew:
		return name + " " + after
	case before == result.Unset && isPlaceholder(after) && strings.Contains(path, "."):
		return name + " added"
	case after == result.Unset && (isPlaceholder(before) || strings.HasPrefix(path, "secrets.")):
		return name + " removed"
	case before == result.Unset && strings.HasPrefix(path, "secrets."):
		return name + " added, from " + after
	case isPlaceholder(before) && after == result.AfterApply:
		return name + " " + strings.Trim(after, "()")
	case before == after:
		return name + " changed"
	case (strings.HasSuffix(path, ".subnets") || strings.HasSuffix(path, ".security_groups")) && !isPlaceholder(after):
		return name + " " + describeSetChange(before, after)
	}
	return name + " " + before + " → " + after
}

// abbreviateValues removes ARN prefixes and the tails of digests, unless that makes before and after equal.
func abbreviateValues(path, before, after string) (string, string) {
	abbreviate := func(text string) string {
		if strings.Contains(text, "arn:") {
			text = targetGroupIDPattern.ReplaceAllString(arnPrefixPattern.ReplaceAllString(text, ""), "")
		}
		if strings.Contains(text, "sha256:") {
			text = digestPattern.ReplaceAllString(text, "$1…")
		}
		return text
	}
	switch path {
	case "image":
		before, after = abbreviateImages(before, after)
	case "portMappings":
		before, after = strings.ReplaceAll(before, "containerPort=", ""), strings.ReplaceAll(after, "containerPort=", "")
	}
	if abbreviate(before) == abbreviate(after) {
		return before, after
	}
	return abbreviate(before), abbreviate(after)
}

// abbreviateImages returns only the versions if both images have the same repository. Otherwise it removes an unchanged ECR registry.
func abbreviateImages(before, after string) (string, string) {
	splitImage := func(image string) (repository, version string) {
		start := strings.LastIndex(image, "/") + 1
		if end := strings.IndexAny(image[start:], ":@"); end >= 0 {
			return image[:start+end], image[start+end+1:]
		}
		return image, "latest"
	}
	oldRepository, oldVersion := splitImage(before)
	newRepository, newVersion := splitImage(after)
	if oldRepository == newRepository && oldVersion != newVersion {
		return oldVersion, newVersion
	}
	registry, name, _ := strings.Cut(after, "/")
	if rest, shared := strings.CutPrefix(before, registry+"/"); (strings.Contains(registry, ".dkr.ecr.") || registry == result.AfterApply) && (shared || before == result.Unset) {
		return rest, name
	}
	return before, after
}

// describeSetChange lists the items added and removed between two comma-separated sets.
func describeSetChange(before, after string) string {
	subtract := func(set, excluded string) (items []string) {
		for item := range strings.SplitSeq(set, ", ") {
			if item != result.Unset && !slices.Contains(strings.Split(excluded, ", "), item) {
				items = append(items, item)
			}
		}
		return items
	}
	added, removed := strings.Join(subtract(after, before), ", "), strings.Join(subtract(before, after), ", ")
	switch {
	case added != "" && removed != "":
		return removed + " → " + added
	case added != "":
		return added + " added"
	}
	return cmp.Or(removed, before) + " removed"
}
