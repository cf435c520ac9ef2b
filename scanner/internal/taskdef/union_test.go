package taskdef

import (
	"encoding/json/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/filltest"
)

// fillTaskDefinition fails the test if the SDK has a union that unionMembers lacks.
func fillTaskDefinition(t *testing.T, text func(path string) string) (task types.TaskDefinition) {
	filler := filltest.Filler{Text: text}
	for _, members := range unionMembers {
		filler.Members = append(filler.Members, reflect.New(members[0]).Interface())
	}
	filler.Fill(t, reflect.ValueOf(&task).Elem())
	return task
}

func TestTaskDefinition_EveryFieldRoundTrips(t *testing.T) {
	task := fillTaskDefinition(t, func(path string) string { return path })
	encoded, err := json.Marshal(task, UnionOptions)
	if err != nil {
		t.Fatal(err)
	}
	var decoded types.TaskDefinition
	if err := json.Unmarshal(encoded, &decoded, UnionOptions); err != nil || !reflect.DeepEqual(decoded, task) {
		t.Errorf("decoding %s gives another value; error: %v", encoded, err)
	}
	if actual := formatDifferences(Compare(FromAWS(task), FromAWS(decoded))); actual != "" {
		t.Errorf("equal definitions differ: %s", actual)
	}
}

func TestTaskDefinition_EveryStringIsClassified(t *testing.T) {
	task := fillTaskDefinition(t, func(path string) string { return path })
	values, _ := (&Contents{task: task}).Secrets()
	for _, path := range values {
		if name := path[strings.LastIndex(path, ".")+1:]; !slices.Contains(secretSettings, name) && !slices.Contains(publicSettings, name) {
			t.Errorf("%s is in neither secretSettings nor publicSettings", path)
		}
	}
	if len(values) == 0 || !isSecret("NewSetting", "text") {
		t.Errorf("an unclassified setting is not secret, or no secret was found: %q", values)
	}
}

func TestCompare_UnionMembers(t *testing.T) {
	const shared = `{"nvidiaMps": {"memory": 4096}}`
	for other, expectedText := range map[string]string{
		shared:                            "",
		`{"Value": {"Memory": 4096}}`:     "", // as in an earlier snapshot
		`{"nvidiaMps": {"memory": 2048}}`: "sharingStrategy.nvidiaMps.memory=2048",
		`{"timeSlicing": {"slices": 2}}`:  "sharingStrategy=timeSlicing",
		`null`:                            "| type=GPU",
	} {
		parse := func(strategy string) *Contents {
			return newTestContents(t, "", `"resourceRequirements": [{"type": "GPU", "sharingStrategy": `+strategy+`}]`)
		}
		encoded, err := json.Marshal(parse(other).Store(nil), UnionOptions)
		var stored SnapshotRevision
		if err != nil || json.Unmarshal(encoded, &stored, UnionOptions) != nil {
			t.Fatalf("%s does not round-trip: %v", encoded, err)
		}
		for _, running := range []*Contents{parse(other), stored.Contents()} {
			comparison := Compare(parse(shared), running)
			if actual := formatDifferences(comparison); !comparison.Complete || !strings.Contains(actual, expectedText) || (actual == "") != (expectedText == "") {
				t.Errorf("%s: complete is %t and differences are %q, expected %q", other, comparison.Complete, actual, expectedText)
			}
		}
	}
}
