package taskdef

import (
	"encoding/json/jsontext"
	"testing"
)

func TestIsRedundant_ComparesWithEffectiveSetting(t *testing.T) {
	const attributes = `{"network_mode": "awsvpc", "requires_compatibilities": ["FARGATE"],
		"runtime_platform": [{"cpu_architecture": "ARM64", "operating_system_family": null}]}`
	for members, expected := range map[string]bool{
		`"networkMode": "awsvpc"`:                                      true,
		`"networkMode": "bridge"`:                                      false,
		`"pidMode": "task"`:                                            false,
		`"requiresCompatibilities": ["FARGATE"]`:                       true,
		`"runtimePlatform": {"cpuArchitecture": "ARM64"}`:              true,
		`"stop_timeout": 30, "stopTimeout": 30`:                        true,
		`"stop_timeout": 30, "stopTimeout": 60`:                        false,
		`"stop_timeout": 30`:                                           false,
		`"healthCheck": {"start_period": 9, "startPeriod": 9}`:         true,
		`"containerPort": 80, "portMappings": [{"containerPort": 80}]`: true,
		`"containerPort": 81, "portMappings": [{"containerPort": 80}]`: false,
	} {
		containers := `[{"name": "app", ` + members + `}]`
		keys, _ := FindDroppedKeys(containers, "", false)
		if len(keys) != 1 {
			t.Fatalf("%s: got %d dropped keys, expected 1", members, len(keys))
		}
		if actual := IsRedundant(keys[0], containers, func() jsontext.Value { return jsontext.Value(attributes) }); actual != expected {
			t.Errorf("%s: IsRedundant = %t, expected %t", members, actual, expected)
		}
	}
}
