package link

import (
	"fmt"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/resource"
)

func TestClassifyDeployment(t *testing.T) {
	const force, codeDeploy = `, "force_new_deployment": true`, `, "deployment_controller": [{"type": "CODE_DEPLOY"}]`
	for name, test := range map[string]struct{ before, after, unknown, expected string }{
		"platform":             {`, "platform_version": "1.3.0"`, `, "platform_version": "1.4.0"`, "", "[platform_version]"},
		"registry":             {"", `, "service_registries": [{"registry_arn": "a"}]`, "", "[service_registries]"},
		"volume":               {"", `, "volume_configuration": [{"name": "data"}]`, "", "[volume_configuration]"},
		"Service Connect":      {"", `, "service_connect_configuration": [{"namespace": "a"}]`, "", "[service_connect_configuration]"},
		"unknown network":      {"", "", `"network_configuration": true`, "[network_configuration]"},
		"subnet order":         {`, "network_configuration": [{"subnets": ["a", "b"]}]`, `, "network_configuration": [{"subnets": ["b", "a"]}]`, "", ""},
		"count from zero":      {`, "desired_count": 0`, `, "desired_count": 2`, "", "[desired_count]"},
		"count from one":       {`, "desired_count": 1`, `, "desired_count": 2`, "", ""},
		"forced":               {force, force + `, "triggers": {"at": "now"}`, "", "[force_new_deployment]"},
		"unknown trigger":      {force, force, `"triggers": {"at": true}`, "[force_new_deployment]"},
		"unknown tag":          {force, force, `"tags_all": true`, ""},
		"forced with only tag": {force, force + `, "tags": {"team": "a"}`, "", ""},
		"CodeDeploy":           {codeDeploy, codeDeploy + `, "platform_version": "1.4.0"`, "", ""},
	} {
		attributes := strings.TrimSuffix(formatService("web", "web:1"), "}")
		update := formatChange("aws_ecs_service.web", "update", attributes+test.before+"}", attributes+test.after+"}", test.unknown)
		actual := ""
		if deployment := New([]*resource.Input{openInput(t, name, formatPlan(update), "")}).Services[0].ClassifyDeployment(nil); deployment != nil {
			actual = fmt.Sprint(deployment.Causes)
		}
		if actual != test.expected {
			t.Errorf("%s: causes = %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestLinkGroups_ResolvesNewClassicLoadBalancer(t *testing.T) {
	const source = `
resource "aws_elb" "front" { name = "front" }
resource "aws_ecs_service" "web" {
  load_balancer {
    elb_name       = aws_elb.front.id
    container_name = "app"
    container_port = 80
  }
}`
	document := formatPlan(formatChange("aws_elb.front", "create", "null", `{"name": "front"}`, `"id": true`), formatChange("aws_ecs_service.web", "create", "null",
		`{"name": "web", "load_balancer": [{"container_name": "app", "container_port": 80}]}`, `"load_balancer": [{"elb_name": true}]`))
	for _, configuration := range []string{source, ""} {
		linked := New([]*resource.Input{openInput(t, "plan", document, configuration)}).Services[0]
		if linked.UnknownGroups || !strings.HasSuffix(linked.Settings.LoadBalancers[0].Group, "front") {
			t.Errorf("with HCL %t: attachments = %v, expected the load balancer front", configuration != "", linked.Settings.LoadBalancers)
		}
	}
}
