package taskdef

import (
	"encoding/json/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

func TestDescribe_ReturnsSettingsWithoutSecretValues(t *testing.T) {
	contents := newTestContents(t, `"cpu": "1 vCPU", "taskRoleArn": "arn:aws:iam::1:role/web", "requiresCompatibilities": ["FARGATE"]`, `
		"environment": [{"name": "DB_PASSWORD", "value": "hunter2"}], "links": ["db"], "portMappings": [{"containerPortRange": "80-82"}],
		"secrets": [{"name": "A", "valueFrom": "arn:aws:secretsmanager:us-east-1:1:secret:db:key::"}, {"name": "B", "valueFrom": "hunter3"}],
		"healthCheck": {"command": ["hunter4"], "interval": 30, "retries": 5}`)
	definition := contents.Describe(func(reference string) model.Image { return model.Image{Reference: reference} })
	contents.AddRequest(definition, []types.Compatibility{types.CompatibilityFargate})

	if encoded, err := json.Marshal(definition); err != nil || strings.Contains(string(encoded), "hunter") {
		t.Errorf("got %s and error %v, expected no secret value", encoded, err)
	}
	container := definition.Containers[0]
	for name, values := range map[string][2]any{
		"cpu":          {definition.CPU, 1024},
		"task role":    {definition.TaskRole, "web"},
		"ports":        {container.Ports, []model.PortRange{{From: 80, To: 82}}},
		"environment":  {container.Environment, []model.Variable{{Name: "DB_PASSWORD", Credential: new(true)}}},
		"secret store": {container.SecretSources[0].Store, "secretsmanager"},
		"health check": {container.Request.HealthCheck, map[string]int{"retries": 5}},
	} {
		if !reflect.DeepEqual(values[0], values[1]) {
			t.Errorf("%s: got %v, expected %v", name, values[0], values[1])
		}
	}
}

func TestLaunch_KeepsLogDestinationInSnapshot(t *testing.T) {
	stored := newTestContents(t, "", `"secrets": [{"name": "A", "valueFrom": "hunter2"}],
		"logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "/ecs/web", "mode": "blocking"}}`).Store(nil)
	container := stored.Contents().Launch().Containers[0]
	if expected := (AWSLogsOptions{Group: "/ecs/web", Blocking: true}); *container.Logs != expected {
		t.Errorf("got %+v, expected %+v", container.Logs, expected)
	}
	if from := container.Secrets[0].From; from != unknown.SensitivePlaceholder {
		t.Errorf("got valueFrom %q, expected a placeholder", from)
	}
}

func TestComparePlanned_ListsNewContainersAndUnknownFields(t *testing.T) {
	next := newTestContents(t, "", `"cpu": `+unknown.Placeholder+`}, {"name": "proxy", "image": "envoy:1"`)
	const expected = "cpu: (known after apply) | 5; containers.proxy: (present) | (unset); " +
		"containers.proxy.essential: true | (unset); containers.proxy.image: envoy:1 | (unset)"
	if actual := formatDifferences(ComparePlanned(next, newTestContents(t, "", `"cpu": 5`))); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
