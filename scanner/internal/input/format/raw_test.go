package format

import (
	"fmt"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/resource"
)

var widgetType = resource.RegisterRaw("test_widget", "data.test_widget")

func TestRawType_IsRetainedWithAndWithoutHCL(t *testing.T) {
	for document, expected := range map[string]string{
		`{"format_version": "1.2", "resource_changes": [
			{"address": "new", "type": "test_widget", "change": {"actions": ["create"], "before": null, "after": {"v":1}, "after_unknown": {"id": true}}},
			{"address": "old", "type": "test_widget", "change": {"actions": ["delete"], "before": {"v":2}, "after": null}},
			{"address": "other", "type": "test_other", "change": {"actions": ["create"], "after": {}}},
			{"address": "data.late", "mode": "data", "type": "test_widget", "change": {"actions": ["read"], "before": null, "after": {"v":3}}}],
			"prior_state": {"values": {"root_module": {"resources": [{"mode": "data", "type": "test_widget", "name": "early", "values": {"v":4}}]}}}}`: `` +
			`new create >{"v":1} [id]; old delete {"v":2}> []; data.late read >{"v":3} []; data.test_widget.early unplanned {"v":4}>{"v":4} []; `,
		`{"version": 4, "serial": 1, "resources": [{"mode": "managed", "type": "test_widget", "name": "a",
			"instances": [{"attributes": {"v":1}}, {"deposed": "x", "attributes": {"v":2}}]}]}`: `` +
			`test_widget.a  >{"v":1} []; test_widget.a  {"v":2}> []; `,
	} {
		for _, forHCL := range []bool{false, true} {
			stack, err := Read(strings.NewReader(document), forHCL)
			if err != nil {
				t.Fatal(err)
			}
			actual := ""
			for _, test := range widgetType.List(stack) {
				actual += fmt.Sprintf("%s %s %s>%s %v; ", test.Address, test.Action, []byte(test.Before), []byte(test.After), test.Unknown)
			}
			if actual != expected {
				t.Errorf("actual %s\nwant %s", actual, expected)
			}
		}
	}
}

func TestDecode_ErrorOmitsValue(t *testing.T) {
	stack := mustReadStack(t, `{"version": 4, "serial": 1, "resources": [{"type": "test_widget", "name": "a", "instances": [{"attributes": {"size": "canary"}}]}]}`)
	_, err := resource.Decode[struct {
		Size int `json:"size,string"`
	}](widgetType.List(stack)[0])
	if err == nil || !strings.Contains(err.Error(), "test_widget.a has an attribute (size)") || strings.Contains(err.Error(), "canary") {
		t.Errorf("actual %v", err)
	}
}
