package all

import (
	"encoding/json/v2"
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/filltest"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
)

// fillSections returns a value of each snapshot section's type, by section name. Each string holds the path of its field.
func fillSections(t *testing.T) map[string]reflect.Value {
	filler := filltest.Filler{Text: func(path string) string { return path }, Members: []any{&types.SharingStrategyMemberNvidiaMps{}}}
	sections := map[string]reflect.Value{}
	for _, step := range live.ListSteps() {
		if name, entries := step.DescribeSection(); name != "" {
			sections[name] = reflect.New(entries)
			filler.Fill(t, sections[name].Elem())
		}
	}
	return sections
}

func TestSnapshot_EverySectionRoundTrips(t *testing.T) {
	for name, section := range fillSections(t) {
		encoded, err := json.Marshal(section.Interface(), live.SnapshotOptions)
		if err != nil {
			t.Fatalf("cannot encode %s: %v", name, err)
		}
		decoded := reflect.New(section.Type().Elem()).Interface()
		if err := json.Unmarshal(encoded, decoded, live.SnapshotOptions); err != nil {
			t.Fatalf("cannot decode %s: %v", name, err)
		}
		// Fields tagged json:"-" are not stored, so the encodings are compared and not the values.
		if reencoded, _ := json.Marshal(decoded, live.SnapshotOptions); string(reencoded) != string(encoded) {
			t.Errorf("%s is %s after decoding, expected %s", name, reencoded, encoded)
		}
	}
}

func TestSnapshot_EveryStringIsClassified(t *testing.T) {
	for name, section := range fillSections(t) {
		for _, field := range filltest.ListChangedFields(section.Interface(), redact.ApplyAliases(redact.Aliases{}, section.Interface())) {
			t.Errorf("in section %s, %s needs a `text` tag", name, field)
		}
	}
}
