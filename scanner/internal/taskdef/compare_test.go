package taskdef

import (
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// newTestContents builds a definition from the JSON members of the task and of one container.
func newTestContents(t testing.TB, task, container string) *Contents {
	t.Helper()
	settings := types.TaskDefinition{NetworkMode: types.NetworkModeAwsvpc}
	if err := json.Unmarshal([]byte("{"+task+"}"), &settings, providerDecodeOptions); err != nil {
		t.Fatal(err)
	}
	return New(settings, ParseContainers(`[{"name": "app", "image": "app:1"`+strings.TrimSuffix(", "+container, ", ")+`}]`))
}

func formatDifferences(comparison *model.Comparison) string {
	var lines []string
	for _, field := range comparison.Fields {
		lines = append(lines, fmt.Sprintf("%s: %s | %s", strings.TrimPrefix(field.Path, "containers.app."), field.Declared, field.Running))
	}
	return strings.Join(lines, "; ")
}

func TestCompare_EquivalentDefinitionsAreEqual(t *testing.T) {
	for _, test := range [][4]string{
		{`"cpu": "1 vCPU", "memory": "0.5 GB"`, ``, `"cpu": "1024", "memory": "512"`, ``},
		{`"taskRoleArn": "web"`, ``, `"taskRoleArn": "arn:aws:iam::1:role/path/web"`, ``},
		{`"networkMode": ""`, ``, `"networkMode": "bridge", "requiresCompatibilities": ["EC2"], "revision": 7, "status": "ACTIVE"`, ``},
		{``, ``, `"runtimePlatform": {"cpuArchitecture": "X86_64", "operatingSystemFamily": "LINUX"}, "volumes": []`, ``},
		{
			`"volumes": [{"name": "a", "efsVolumeConfiguration": {"fileSystemId": "fs"}}, {"name": "b"}]`, ``,
			`"volumes": [{"name": "b", "host": {}}, {"name": "a", "efsVolumeConfiguration": {"fileSystemId": "fs", "rootDirectory": "/", "transitEncryption": "DISABLED"}}]`, ``,
		},
		{``, `"portMappings": [{"containerPort": 80}]`, ``, `"portMappings": [{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]`},
		{``, ``, ``, `"essential": true, "cpu": 0, "privileged": false, "mountPoints": [], "environment": [{}], "linuxParameters": {"capabilities": {"add": []}}`},
		{``, `"healthCheck": {"command": ["x"]}`, ``, `"healthCheck": {"command": ["x"], "interval": 30, "retries": 3, "timeout": 5}`},
		{``, `"entrypoint": ["x"], "no_such_setting": 1`, ``, `"entryPoint": ["x"]`},
		{``, `"firelensConfiguration": {"type": "fluentbit"}`, ``, `"firelensConfiguration": {"type": "fluentbit"}, "user": "0"`},
	} {
		comparison := Compare(newTestContents(t, test[0], test[1]), newTestContents(t, test[2], test[3]))
		if !comparison.Complete || len(comparison.Fields) > 0 {
			t.Errorf("%q gives %q, complete %v", test, formatDifferences(comparison), comparison.Complete)
		}
	}
}

func TestCompare_ListsDifferencesWithSecretsRedacted(t *testing.T) {
	for _, test := range [][3]string{
		{`"command": ["a", "b"]`, `"command": ["b", "a"]`, "command: (withheld) | (withheld)"},
		{`"command": ["a, b"]`, `"command": ["a", "b"]`, "command: (withheld) | (withheld)"},
		{`"environment": [{"name": "A", "value": ""}]`, ``, "environment.A: (withheld) | (unset)"},
		{`"essential": false`, ``, "essential: false | true"},
		{`"versionConsistency": "enabled"`, ``, "versionConsistency: enabled | (unset)"},
		{`"linuxParameters": {"swappiness": 0}`, ``, "linuxParameters.swappiness: 0 | (unset)"},
		{`"portMappings": [{"containerPort": 80}]`, `"portMappings": [{"containerPort": 80, "protocol": "udp"}]`, "portMappings: containerPort=80 | containerPort=80 protocol=udp"},
		{`"secrets": [{"name": "A", "valueFrom": "arn:a"}]`, `"secrets": [{"name": "A", "valueFrom": "pasted"}]`, "secrets.A: arn:a | (withheld)"},
		{`"cpu": 1}, {"name": "extra", "image": "x", "cpu": 2`, `"cpu": 1`, "containers.extra: (present) | (unset)"},
	} {
		if actual := formatDifferences(Compare(newTestContents(t, "", test[0]), newTestContents(t, "", test[1]))); actual != test[2] {
			t.Errorf("got %q, expected %q", actual, test[2])
		}
	}
}

func TestCompare_SkipsOnlyUnknownFields(t *testing.T) {
	const placeholder = unknown.Placeholder
	declared := newTestContents(t, "", `"cpu": `+placeholder+`, "portMappings": [{"containerPort": "`+placeholder+`"}], "memory": 1, `+
		`"environment": [{"name": "A", "value": "x`+placeholder+`"}, {"name": "B", "value": "x`+placeholder+`"}]`)
	running := newTestContents(t, "", `"cpu": 5, "portMappings": [{"containerPort": 80}], "memory": 2, "environment": [{"name": "A", "value": "y"}]`)
	comparison := Compare(declared, running)
	if actual, expected := formatDifferences(comparison), "environment.B: (withheld) | (unset); memory: 1 | 2"; actual != expected || comparison.Complete {
		t.Errorf("got %q, complete %v", actual, comparison.Complete)
	}
	hashed := New(types.TaskDefinition{NetworkMode: types.NetworkModeAwsvpc}, ParseContainers("0123456789abcdef0123456789abcdef01234567"))
	if comparison := Compare(hashed, running); comparison.Complete || len(comparison.Fields) > 0 {
		t.Errorf("a hash gives %+v", comparison)
	}
}

func drawContainers(t *rapid.T) []types.ContainerDefinition {
	names := func(label string) []string {
		return rapid.SliceOfNDistinct(rapid.StringMatching(`[a-d]{1,2}`), 1, 4, rapid.ID).Draw(t, label)
	}
	var containers []types.ContainerDefinition
	for _, name := range names("containers") {
		container := types.ContainerDefinition{Name: &name, Image: new(name + ":1"), Command: names("command")}
		for i, variable := range names("variables") {
			container.Environment = append(container.Environment, types.KeyValuePair{Name: &variable, Value: new("canary" + variable)})
			container.Secrets = append(container.Secrets, types.Secret{Name: &variable, ValueFrom: new("arn:" + variable)})
			container.PortMappings = append(container.PortMappings, types.PortMapping{
				ContainerPort: new(int32(80 + i)), HostPort: new(rapid.SampledFrom([]int32{0, int32(80 + i)}).Draw(t, "host port")),
			})
		}
		containers = append(containers, container)
	}
	return containers
}

func roundTripContainers(t *rapid.T, containers []types.ContainerDefinition) *Contents {
	encoded, err := json.Marshal(containers)
	if err != nil {
		t.Fatal(err)
	}
	return New(types.TaskDefinition{NetworkMode: types.NetworkModeAwsvpc, Cpu: new("2 vCPU")}, ParseContainers(string(encoded)))
}

func TestNormalize_IsIdempotentAndOrderIndependent(t *testing.T) {
	proptest.Check(t, 200, func(t *rapid.T) {
		containers := drawContainers(t)
		original := roundTripContainers(t, containers)
		shuffled := rapid.Permutation(containers).Draw(t, "order")
		for i := range shuffled {
			shuffled[i].Environment = rapid.Permutation(shuffled[i].Environment).Draw(t, "variables")
			shuffled[i].PortMappings = rapid.Permutation(shuffled[i].PortMappings).Draw(t, "ports")
			slices.Reverse(shuffled[i].Secrets)
		}
		reordered := roundTripContainers(t, shuffled)
		if !reflect.DeepEqual(original.fields(), reordered.fields()) {
			t.Fatalf("the order matters: %s", formatDifferences(Compare(original, reordered)))
		}
		if renormalized := FromAWS(reordered.task); !reflect.DeepEqual(original.fields(), renormalized.fields()) {
			t.Fatalf("normalising twice changes %s", formatDifferences(Compare(original, renormalized)))
		}
	})
}

func TestStore_OmitsSecretsWithoutAddingDifferences(t *testing.T) {
	proptest.Check(t, 100, func(t *rapid.T) {
		original := roundTripContainers(t, drawContainers(t))
		stored := original.Store(rapid.SampledFrom([]Settings{nil, {AllContainers}}).Draw(t, "sensitive"))
		if encoded, err := json.Marshal(stored); err != nil || strings.Contains(string(encoded), "canary") {
			t.Fatalf("stored %s, %v", encoded, err)
		}
		restored := stored.Contents()
		if comparison := Compare(original, restored); comparison.Complete || len(comparison.Fields) > 0 {
			t.Fatalf("got %+v", comparison)
		}
	})
}

func FuzzParseContainers(f *testing.F) {
	f.Add(`[{"name": "app", "image": "a", "environment": [{"name": "A", "value": "b"}], "logConfiguration": {"options": {"mode": "blocking"}}}]`)
	f.Add(`[{"name": "` + unknown.Placeholder + `", "cpu": ` + unknown.Placeholder + `}, null, 1]`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed := New(types.TaskDefinition{}, ParseContainers(text))
		parsed.Store(Settings{AllContainers})
		parsed.Describe(func(string) model.Image { return model.Image{} })
		if comparison := Compare(parsed, parsed); len(comparison.Fields) > 0 {
			t.Errorf("it differs from itself: %s", formatDifferences(comparison))
		}
	})
}

func TestCompare_ShowsZeroUlimits(t *testing.T) {
	withSettings := func(settings string) *Contents {
		return New(types.TaskDefinition{}, ParseContainers(`[{"name": "app", "image": "app:1"`+settings+`}]`))
	}
	fields := Compare(withSettings(`, "ulimits": [{"name": "core", "softLimit": 0, "hardLimit": 0}]`), withSettings("")).Fields
	if expected := "hardLimit=0 name=core softLimit=0"; len(fields) != 1 || fields[0].Declared != expected {
		t.Errorf("got %v, expected %s", fields, expected)
	}
}
