package link

import (
	"fmt"
	"testing"

	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

func init() {
	resource.RegisterWorkloadKind("test_job", &resource.WorkloadKind{
		Document: model.KindService,
		Mapping:  &resource.AttributeMapping{RequiredPath: "run.0", Attributes: map[string]string{"name": "title", "task_definition": "run.0.definition", "network_configuration": "run.0.network"}},
	})
}

func TestWorkloadKind_LinksThroughMapping(t *testing.T) {
	const source = `
resource "test_job" "nightly" {
  run {
    definition = aws_ecs_task_definition.b.arn
  }
  lifecycle { ignore_changes = [run[0].network] }
}
resource "aws_ecs_task_definition" "a" {}
resource "aws_ecs_task_definition" "b" {}
`
	changes := `{"format_version": "1.2", "resource_changes": [
		{"address": "test_job.nightly", "type": "test_job", "name": "nightly", "change": {"actions": ["create"],
			"after": {"title": "nightly", "run": [{"network": [{"subnets": ["s"]}]}]},
			"after_unknown": {"run": [{"definition": true}]}, "after_sensitive": {"run": [{"network": [{"subnets": true}]}]}}},` +
		formatChange("test_job.other", "create", "null", `{"run": []}`, "") + "," +
		formatChange("aws_ecs_task_definition.a", "create", "null", `{"family": "a"}`, `"arn": true`) + "," +
		formatChange("aws_ecs_task_definition.b", "create", "null", `{"family": "b"}`, `"arn": true`) + "]"
	const configuration = `, "configuration": {"root_module": {"resources": [{"type": "test_job", "name": "nightly",
		"expressions": {"run": [{"definition": {"references": ["aws_ecs_task_definition.b.arn"]}}]}}]}}`
	for _, input := range []*resource.Input{openInput(t, "HCL", changes+"}", source), openInput(t, "references", changes+configuration+"}", "")} {
		services := New([]*resource.Input{input}).Services
		if len(services) != 1 || services[0].Definition == nil {
			t.Fatalf("%s: %d workloads, or no definition", input.Name, len(services))
		}
		job := services[0]
		actual := fmt.Sprintln(job.ID.Name, job.Definition.Address, job.Settings.Network.Subnets, job.Unknown, job.Sensitive)
		if actual != "nightly aws_ecs_task_definition.b [s] [task_definition] [network_configuration.0.subnets]\n" {
			t.Errorf("%s: got %s", input.Name, actual)
		}
		if configured := job.SourceBlock(); input.CanEvaluate() {
			if actual := fmt.Sprint(configured.Ignores(), configured.Locate("task_definition", "").Line); actual != "[network_configuration] 4" {
				t.Errorf("got %s", actual)
			}
		}
	}
}
