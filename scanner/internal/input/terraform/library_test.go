package terraform_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/input/format"
	"ecsaudit/scanner/internal/resource"
)

// instance is all that both readers say about one object.
type instance struct {
	Module, Type, Name, Key, PreviousAddress string
	Data, Deleted                            bool
	Action                                   resource.Action
	Before, After, Recorded                  any
	Unknown, Sensitive, Dependencies         []string
}

var replaceActions = map[string]resource.Action{"[delete create]": resource.Replace, "[create delete]": resource.Replace}

func TestRead_MatchesTerraformJSONLibrary(t *testing.T) {
	paths, _ := filepath.Glob("../../../../testdata/states/*/*.json")
	plans, states := 0, 0
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var plan tfjson.Plan
		var expected map[string]*instance
		switch {
		case bytes.Contains(content, []byte(`"resource_changes"`)):
			plans++
			plan = decodeJSON[tfjson.Plan](t, content)
			expected = convertPlan(&plan)
		case bytes.Contains(content, []byte(`"format_version"`)):
			states++
			expected = map[string]*instance{}
			addModule(expected, decodeJSON[tfjson.State](t, content).Values.RootModule)
		default:
			continue
		}
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			stack, actual := readInstances(t, content, expected)
			if len(actual) != len(expected) || len(expected) == 0 {
				t.Errorf("got %d instances, want %d", len(actual), len(expected))
			}
			for address := range expected {
				if !reflect.DeepEqual(actual[address], expected[address]) {
					t.Errorf("%s is\n%+v, want\n%+v", address, actual[address], expected[address])
				}
			}
			for name, variable := range plan.Variables {
				if !reflect.DeepEqual(decodeJSON[any](t, stack.Variables[name]), variable.Value) {
					t.Errorf("the variable %s differs", name)
				}
			}
			if plan.Config != nil && plan.Config.RootModule != nil {
				compareConfiguration(t, stack.Configuration, plan.Config.RootModule)
			}
		})
	}
	if plans == 0 || states == 0 {
		t.Errorf("found %d plans and %d states", plans, states)
	}
}

func decodeJSON[T any](t *testing.T, content []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(content, &value); err != nil && content != nil {
		t.Fatal(err)
	}
	return value
}

// readInstances reads the document, and keeps every type that the library found in it.
func readInstances(t *testing.T, content []byte, expected map[string]*instance) (*resource.Stack, map[string]*instance) {
	t.Helper()
	var types []string
	for _, item := range expected {
		types = append(types, item.Type, "data."+item.Type)
	}
	all := resource.RegisterRaw(sortUnique(types)...)
	stack, err := format.Read(bytes.NewReader(content), false)
	if err != nil {
		t.Fatal(err)
	}
	actual := map[string]*instance{}
	for _, item := range all.List(stack) {
		actual[item.Address] = &instance{
			Module: item.Module, Type: item.Type, Name: item.Name, Key: item.Key.Text, PreviousAddress: item.PreviousAddress,
			Data: item.IsDataSource, Deleted: item.Deleted, Action: item.Action,
			Before: decodeJSON[any](t, item.Before), After: decodeJSON[any](t, item.After), Recorded: decodeJSON[any](t, item.Recorded),
			Unknown: sortUnique(item.Unknown), Sensitive: sortUnique(item.Sensitive), Dependencies: item.Dependencies,
		}
	}
	return stack, actual
}

func addModule(all map[string]*instance, module *tfjson.StateModule) {
	for _, resource := range module.Resources {
		var sensitive any
		_ = json.Unmarshal(resource.SensitiveValues, &sensitive) // it may be absent
		all[resource.Address] = &instance{
			Module: module.Address, Type: resource.Type, Name: resource.Name, Key: formatKey(resource.Index), Data: resource.Mode == tfjson.DataResourceMode,
			After: resource.AttributeValues, Sensitive: sortUnique(listMaskPaths(sensitive, nil)), Dependencies: resource.DependsOn,
		}
	}
	for _, child := range module.ChildModules {
		addModule(all, child)
	}
}

func convertPlan(plan *tfjson.Plan) map[string]*instance {
	all := map[string]*instance{}
	if plan.PriorState != nil && plan.PriorState.Values != nil {
		addModule(all, plan.PriorState.Values.RootModule)
	}
	for _, prior := range all {
		prior.Action, prior.Before = resource.Unplanned, prior.After
	}
	for _, source := range plan.ResourceChanges {
		change := source.Change
		all[source.Address] = &instance{
			Module: source.ModuleAddress, Type: source.Type, Name: source.Name, Key: formatKey(source.Index), PreviousAddress: source.PreviousAddress,
			Data: source.Mode == tfjson.DataResourceMode, Action: cmp.Or(replaceActions[fmt.Sprint(change.Actions)], resource.Action(change.Actions[0])),
			Before: change.Before, After: change.After, Unknown: sortUnique(listMaskPaths(change.AfterUnknown, nil)),
			Sensitive:    sortUnique(append(listMaskPaths(change.BeforeSensitive, nil), listMaskPaths(change.AfterSensitive, nil)...)),
			Dependencies: cmp.Or(all[source.Address], &instance{}).Dependencies,
		}
	}
	for _, drift := range plan.ResourceDrift {
		if item := all[drift.Address]; item != nil {
			item.Recorded, item.Deleted = drift.Change.Before, drift.Change.Actions.Delete()
		}
	}
	return all
}

func compareConfiguration(t *testing.T, actual *resource.ConfigModule, expected *tfjson.ConfigModule) {
	t.Helper()
	compare := func(name string, actual []string, expected *tfjson.Expression) {
		if expected != nil && !slices.Equal(actual, expected.References) {
			t.Errorf("%s refers to %v, want %v", name, actual, expected.References)
		}
	}
	for _, resource := range expected.Resources {
		if resource.Type == "aws_ecs_service" && resource.Mode == tfjson.ManagedResourceMode {
			compare(resource.Address, actual.Resources[resource.Address].TaskDefinition, resource.Expressions["task_definition"])
		}
	}
	for name, output := range expected.Outputs {
		compare(name, actual.Outputs[name], output.Expression)
	}
	for name, variable := range expected.Variables {
		if slices.Contains(actual.SensitiveVariables, name) != variable.Sensitive {
			t.Errorf("the variable %s should have sensitive = %v", name, variable.Sensitive)
		}
	}
	for name, call := range expected.ModuleCalls {
		for argument, expression := range call.Expressions {
			compare(argument, actual.Calls[name].Arguments[argument], expression)
		}
		compareConfiguration(t, actual.Calls[name].Module, call.Module)
	}
}

// listMaskPaths lists the paths at which a mask is true.
func listMaskPaths(mask any, path []string) (paths []string) {
	switch mask := mask.(type) {
	case bool:
		if mask {
			paths = []string{strings.Join(path, ".")}
		}
	case []any:
		for i, nested := range mask {
			paths = append(paths, listMaskPaths(nested, append(path, strconv.Itoa(i)))...)
		}
	case map[string]any:
		for name, nested := range mask {
			paths = append(paths, listMaskPaths(nested, append(path, name))...)
		}
	}
	return paths
}

func formatKey(index any) string {
	if index == nil {
		return ""
	}
	return fmt.Sprint(index)
}

func sortUnique(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
