// Package fleettest generates any number of ECS services in every input format, for tests and benchmarks.
package fleettest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type object = map[string]any

const (
	ecsARNPrefix = "arn:aws:ecs:us-east-1:123456789012:"
	// Registry is the ECR registry of the fleet's account.
	Registry   = "123456789012.dkr.ecr.us-east-1.amazonaws.com"
	clusterARN = ecsARNPrefix + "cluster/shop"
	recordedAt = 1798761600
)

// Service is one service with its task definition and target group.
type Service struct {
	Name string
	// Declared is the container of revision 1, which Terraform registered.
	Declared map[string]any
	// Deployed, if set, is the container of revision 2, which CI deployed.
	Deployed map[string]any
	// IgnoresTaskDefinition is true when the service ignores task_definition.
	IgnoresTaskDefinition bool
	// Sensitive is true when Terraform marks container_definitions sensitive.
	Sensitive bool
}

// Fleet is a root module of services.
type Fleet struct {
	Services []Service
	// ForEach is true if the services are for_each instances of one module.
	ForEach bool
	// UnrelatedResourceCount is the number of other resources for each service in the plan.
	UnrelatedResourceCount int
}

// NewContainer returns a container definition with the ECR image name:tag, one port and a secret environment value.
func NewContainer(name, tag string) map[string]any {
	return object{
		"name": "app", "image": Registry + "/" + name + ":" + tag, "portMappings": []object{{"containerPort": 8080}},
		"environment": []object{{"name": "DATABASE_URL", "value": "postgres://app:canary@db/" + name}, {"name": "LOG_LEVEL", "value": "info"}},
	}
}

// New returns size services. Those whose index is a multiple of driftInterval run a newer revision than the declared one.
func New(size, driftInterval int) *Fleet {
	fleet := &Fleet{}
	for i := range size {
		name := fmt.Sprintf("svc%05d", i)
		service := Service{Name: name, Declared: NewContainer(name, "1.4.0")}
		if i%driftInterval == 0 {
			service.Deployed = NewContainer(name, "1.5.0")
		}
		fleet.Services = append(fleet.Services, service)
	}
	return fleet
}

// Write writes terraform.tfstate, state.json, plan.json, pulumi.json and aws.json, and the HCL under src.
func (f *Fleet) Write(dir string) error {
	files := f.renderHCL()
	for name, content := range map[string]any{
		"terraform.tfstate": f.buildRawState(), "state.json": f.buildJSONState(false), "plan.json": f.buildPlan(), "pulumi.json": f.buildPulumiExport(), "aws.json": f.buildAccountFixture(),
	} {
		files[name] = encodeJSON(content)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func encodeJSON(value any) string {
	encoded, _ := json.Marshal(value) // cannot fail: value has only maps, slices and scalars
	return string(encoded)
}

func (s Service) formatRevisionARN(number int) string {
	return fmt.Sprintf("%stask-definition/%s:%d", ecsARNPrefix, s.Name, number)
}

func (s Service) runningRevision() int {
	if s.Deployed != nil {
		return 2
	}
	return 1
}

func (s Service) serviceARN() string { return ecsARNPrefix + "service/shop/" + s.Name }

func (s Service) targetGroupARN() string {
	return "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/" + s.Name + "/0123456789abcdef"
}

const serviceHCL = `
resource "aws_ecs_task_definition" "%[1]s" {
  family                = %[2]s
  network_mode          = "awsvpc"
  memory                = 512
  container_definitions = jsonencode([%[3]s])
}

resource "aws_lb_target_group" "%[1]s" {
  name        = %[2]s
  target_type = "ip"
}

resource "aws_ecs_service" "%[1]s" {
  name            = %[2]s
  cluster         = "shop"
  task_definition = aws_ecs_task_definition.%[1]s.arn
  desired_count   = 2

  load_balancer {
    target_group_arn = aws_lb_target_group.%[1]s.arn
    container_name   = "app"
    container_port   = 8080
  }

  lifecycle {
    ignore_changes = [%[4]s]
  }
}
`

func (f *Fleet) renderHCL() map[string]string {
	const servicesPerFile = 50
	files := map[string]string{}
	var instances strings.Builder
	for i, service := range f.Services {
		container := strings.NewReplacer("${", "$${", "%{", "%%{").Replace(encodeJSON(service.Declared))
		ignoreChanges := map[bool]string{true: "task_definition"}[service.IgnoresTaskDefinition]
		if f.ForEach {
			fmt.Fprintf(&instances, "    %s = %s\n", service.Name, container)
		} else {
			files[fmt.Sprintf("src/services%03d.tf", i/servicesPerFile)] += fmt.Sprintf(serviceHCL, service.Name, encodeJSON(service.Name), container, ignoreChanges)
		}
	}
	if f.ForEach {
		files["src/service/main.tf"] = "variable \"name\" {}\nvariable \"container\" {}\n" + fmt.Sprintf(serviceHCL, "this", "var.name", "var.container", "")
		files["src/main.tf"] = "module \"app\" {\n  source = \"./service\"\n  name = each.key\n  container = each.value\n  for_each = {\n" + instances.String() + "  }\n}\n"
	}
	return files
}
