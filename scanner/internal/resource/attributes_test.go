package resource

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"testing"

	"ecsaudit/internal/unknown"
)

func TestFillPlaceholders_MarksEachUnknownPath(t *testing.T) {
	for _, test := range []struct{ after, unknownPath, expected string }{
		{`{"a": 1, "b": 2}`, "b", `{"a":1}`},
		{`{}`, "a", `{"a":"?"}`},
		{`{"a": null}`, "a.0.id", `{"a":"?"}`},
		{`{"a": ["x", null]}`, "a.1", `{"a":["x","?"]}`},
		{`{"a": [{"port": 80}]}`, "a.0.id", `{"a":[{"id":"?","port":80}]}`},
	} {
		instance := &Instance{Object: &Object{Unknown: Paths{test.unknownPath}}, After: jsontext.Value(test.after)}
		if actual := strings.ReplaceAll(string(instance.FillPlaceholders("a").JSON), unknown.Placeholder, "?"); actual != test.expected {
			t.Errorf("%s with unknown %s = %s, expected %s", test.after, test.unknownPath, actual, test.expected)
		}
	}
}

func TestList_DecodesPartiallyKnownValues(t *testing.T) {
	for value, expected := range map[string]string{
		`null`: "0 false", `{}`: "1 false", `[{}, {}]`: "2 false", `"?"`: "0 true", `[{}, "?"]`: "1 true",
	} {
		var list List[struct{}]
		err := Attributes{JSON: jsontext.Value(strings.ReplaceAll(value, "?", unknown.Placeholder))}.Decode(&list)
		if actual := fmt.Sprint(len(list.Known), list.Incomplete); err != nil || actual != expected {
			t.Errorf("%s = %s, %v; expected %s", value, actual, err, expected)
		}
	}
}

func TestDiffAttributes_IgnoresEquivalentValues(t *testing.T) {
	for _, test := range []struct{ before, after, expected string }{
		{`{"subnets": ["a", "b"]}`, `{"subnets": ["b", "a"]}`, ""},
		{`{"propagate_tags": null, "port": 0}`, `{"propagate_tags": "NONE", "exec": false}`, ""},
		{`{"desired_count": null}`, `{"desired_count": 0}`, "desired_count"},
		{`{"tags_all": {"team": "a"}}`, `{"tags_all": {"team": "b"}}`, "tags.team"},
		{`{"alarms": [{"enable": false}]}`, `{"alarms": [{"enable": true}]}`, "alarms.enable"},
	} {
		actual := ""
		for _, change := range DiffAttributes(jsontext.Value(test.before), jsontext.Value(test.after), nil) {
			actual += change.Path
		}
		if actual != test.expected {
			t.Errorf("%s to %s changes %q, expected %q", test.before, test.after, actual, test.expected)
		}
	}
}

func TestParseModule_RoundTrips(t *testing.T) {
	for address, expected := range map[string]string{
		``: "t.n", `module.a[0]`: "module.a.t.n", `module.a["x.$${y}"].module.b`: "module.a.module.b.t.n",
	} {
		steps, ok := ParseModule(address)
		object := &Object{Module: address, Type: "t", Name: "n", Key: Key{IndexKey, "1"}}
		if !ok || FormatModuleAddress(steps) != address || object.ConfigAddress() != expected {
			t.Errorf("%s: steps = %v, ConfigAddress = %s", address, steps, object.ConfigAddress())
		}
	}
	if _, ok := ParseModule("module.a.b"); ok {
		t.Error("ParseModule accepted a resource address")
	}
}

func TestReferences_ResolvesAllocatedPlaceholders(t *testing.T) {
	var references References
	roleARN, groupName := Reference{&Object{}, "arn"}, Reference{&Object{}, "description"}
	first, second := references.AllocatePlaceholder(roleARN), references.AllocatePlaceholder(groupName)
	if resolved, ok := references.Resolve(first); !ok || resolved != roleARN || references.AllocatePlaceholder(roleARN) != first {
		t.Errorf("Resolve = %v, %t; expected a stable placeholder", resolved, ok)
	}
	if all := references.FindAll(second + "/" + unknown.Placeholder + first); len(all) != 2 || all[0] != groupName || all[1] != roleARN {
		t.Errorf("FindAll = %v, expected both references in order", all)
	}
}
