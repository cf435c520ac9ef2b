package summary_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/scanner"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/result"
)

const arnPrefix = "arn:aws:ecs:us-east-1:123456789012:"

// plannedChange is an element of resource_changes. before and after are JSON values; unknown and sensitive are JSON members.
type plannedChange struct{ address, actions, before, after, unknown, sensitive string }

func formatService(revision int, members string) string {
	return fmt.Sprintf(`{"id": "%sservice/main/web", "name": "web", "cluster": "main", "task_definition": "%[1]stask-definition/web:%d" %s}`, arnPrefix, revision, members)
}

func formatDefinition(tag, password string) string {
	containers := fmt.Sprintf(`[{"name": "app", "image": "app:%s", "environment": [{"name": "PASSWORD", "value": %q}]}]`, tag, password)
	return fmt.Sprintf(`"family": "web", "container_definitions": %q`, containers)
}

// scanPlan returns one line for each of the Changes and Related of an offline scan of changes.
func scanPlan(t *testing.T, changes []plannedChange) (lines []string) {
	t.Helper()
	var elements []string
	for _, change := range changes {
		resourceType, name, _ := strings.Cut(change.address, ".")
		elements = append(elements, fmt.Sprintf(`{"address": %q, "mode": "managed", "type": %q, "name": %q, "change": {"actions": ["%s"],
			"before": %s, "after": %s, "after_unknown": {%s}, "before_sensitive": {%s}, "after_sensitive": {%[8]s}}}`,
			change.address, resourceType, name, strings.ReplaceAll(change.actions, " ", `","`), change.before, change.after, change.unknown, change.sensitive))
	}
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := os.WriteFile(path, []byte(`{"format_version": "1.2", "resource_changes": [`+strings.Join(elements, ",")+`]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := scanner.Scan(t.Context(), &scanner.Options{Inputs: []string{path}, Offline: true, Config: &config.File{}})
	if err != nil {
		t.Fatal(err)
	}
	for _, list := range [][]result.Change{report.Changes, report.Related} {
		for _, change := range list {
			parts := []string{string(change.Action) + " " + change.Name}
			for _, field := range change.Differences {
				parts = append(parts, field.Path+": "+field.Before+" > "+field.After)
			}
			lines = append(lines, strings.Join(append(parts, change.Notes...), "; "))
		}
	}
	return lines
}

func TestAddChanges_DescribesPlan(t *testing.T) {
	const service = "aws_ecs_service.web"
	newRevision := plannedChange{
		address: "aws_ecs_task_definition.web", actions: "delete create", unknown: `"arn": true, "revision": true`,
		before: `{"arn": "` + arnPrefix + `task-definition/web:1", "revision": 1, ` + formatDefinition("1", "old-secret") + `}`,
		after:  `{` + formatDefinition("2", "new-secret") + `}`,
	}
	const revisionFields = "containers.app.environment.PASSWORD: (withheld) > (withheld); containers.app.image: app:1 > app:2"
	newServiceUpdate := func(before, after, sensitive string) plannedChange {
		return plannedChange{address: service, actions: "update", before: formatService(1, ", "+before), after: formatService(1, ", "+after), sensitive: sensitive}
	}
	for name, test := range map[string]struct {
		changes  []plannedChange
		expected string
	}{
		"no change": {[]plannedChange{{address: service, actions: "no-op", before: formatService(1, ""), after: formatService(1, "")}}, ""},
		"new revision": {
			[]plannedChange{newRevision, {
				address: service, actions: "update", before: formatService(1, ""), unknown: `"task_definition": true`,
				after: `{"id": "` + arnPrefix + `service/main/web", "name": "web", "cluster": "main"}`,
			}},
			"deploy web; " + revisionFields,
		},
		"revision that is not deployed": {
			[]plannedChange{newRevision, {address: service, actions: "no-op", before: formatService(1, ""), after: formatService(1, "")}},
			"unshipped web; " + revisionFields + "; It stays on web:1.",
		},
		"unused revision": {[]plannedChange{newRevision}, "register aws_ecs_task_definition.web; " + revisionFields},
		"existing revision": {
			[]plannedChange{{address: service, actions: "update", before: formatService(1, ""), after: formatService(2, "")}},
			"deploy web; task_definition: web:1 > web:2; What is in web:2 was not read.",
		},
		"count": {[]plannedChange{newServiceUpdate(`"desired_count": 1`, `"desired_count": 2`, "")}, "update web; desired_count: 1 > 2"},
		"sensitive attribute": {
			[]plannedChange{newServiceUpdate(`"desired_count": 1`, `"desired_count": 2`, `"desired_count": true`)},
			"update web; desired_count: (withheld) > (withheld)",
		},
		"unrecognized attribute": {
			[]plannedChange{newServiceUpdate(`"new_token": "a"`, `"new_token": "b"`, "")}, "update web; new_token: (withheld) > (withheld)",
		},
		"replacement": {
			[]plannedChange{{address: service, actions: "create delete", before: formatService(1, ""), after: formatService(1, "")}},
			"replace web; The new one is created first.",
		},
		"destroy": {[]plannedChange{{address: service, actions: "delete", before: formatService(1, ""), after: "null"}}, "destroy web"},
		"forget": {
			[]plannedChange{{address: service, actions: "forget", before: formatService(1, ""), after: "null"}},
			"forget web; It keeps running, and Terraform no longer manages it.",
		},
		"related resources": {
			[]plannedChange{
				{address: "aws_ecs_cluster.main", actions: "create", before: "null", after: `{"name": "main"}`},
				{address: "aws_appautoscaling_target.table", actions: "create", before: "null", after: `{"service_namespace": "dynamodb"}`},
			},
			"create aws_ecs_cluster.main; name: (unset) > main",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := strings.Join(scanPlan(t, test.changes), "\n"); actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
		})
	}
}
