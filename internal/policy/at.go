package policy

import (
	_ "embed"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/spelling"
	"ecsaudit/scanner/model"
)

// The prefixes of a finding's `at` path that refer to another block than the resource's own.
const (
	AtDefinition = "definition"
	AtGroup      = "target_group"
)

// providerArguments has a line for each kind's resource, and for each of its blocks, with the names that
// `terraform providers schema -json` lists for them in versions 5 and 6 of the AWS provider.
//
//go:embed arguments.txt
var providerArguments string

// childAttributes maps a document kind, or a kind and a nested block, to the names that can follow it in an `at` path.
var childAttributes = sync.OnceValue(func() map[string][]string {
	children := map[string][]string{}
	for line := range strings.Lines(providerArguments) {
		parentPath, names, _ := strings.Cut(line, ":")
		children[parentPath] = strings.Fields(names)
	}
	for _, kind := range model.Kinds {
		if children[kind] != nil {
			children[kind+".ignore_changes"] = slices.Concat(children[kind], []string{"all"})
			children[kind] = append(children[kind], "ignore_changes", "lifecycle", "depends_on", "count", "for_each", "provider")
		}
	}
	const containers = model.KindTaskDefinition + ".container_definitions"
	for setting := range reflect.TypeFor[types.ContainerDefinition]().Fields() {
		if setting.IsExported() {
			children[containers] = append(children[containers], strings.ToLower(setting.Name[:1])+setting.Name[1:])
		}
	}
	return children
})

// elementSelector matches the part of an `at` path that selects a block or an element by name, as in `secrets[TOKEN]`.
var elementSelector = regexp.MustCompile(`(?s)\[.*\]`)

// checkAt returns an error if no document kind in kinds has the attribute path at. It checks an argument or block, and one name within it.
func checkAt(at string, kinds []string) error {
	path := strings.Split(elementSelector.ReplaceAllString(at, ""), ".")
	switch {
	case at == "" || at == AtDefinition || at == AtGroup:
		return nil
	case path[0] == AtDefinition:
		kinds, path = []string{model.KindTaskDefinition}, path[1:]
	}
	parentPaths := slices.Clone(kinds)
	if slices.Contains(kinds, model.KindOutsideService) || slices.Contains(kinds, model.KindDestroyedService) {
		parentPaths = append(parentPaths, model.KindService)
	}
	for _, name := range path {
		var names []string
		for i, parentPath := range parentPaths {
			names, parentPaths[i] = append(names, childAttributes()[parentPath]...), parentPath+"."+name
		}
		if len(names) == 0 || strings.Trim(name, "0123456789") == "" { // the name is inside a value, or is a block index
			return nil
		}
		if !slices.Contains(names, name) {
			return fmt.Errorf("`at` is %q, but there is no %q there; %s", at, name, suggestAttribute(name, names))
		}
	}
	return nil
}

func suggestAttribute(name string, names []string) string {
	for _, start := range []string{AtDefinition, AtDefinition + ".container_definitions"} {
		if slices.Contains(childAttributes()[strings.Replace(start, AtDefinition, model.KindTaskDefinition, 1)], name) {
			return "did you mean " + start + "." + name + "?"
		}
	}
	if suggestion := spelling.FindClosest(name, slices.Concat(names, []string{AtDefinition})); suggestion != "" {
		return "did you mean " + suggestion + "?"
	}
	return "see docs/policies.md"
}
