package all

import (
	"reflect"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/live"
)

// listOpaqueFields returns the paths of the unexported fields, functions and channels in dataType.
func listOpaqueFields(dataType reflect.Type, path string, isVisited map[reflect.Type]bool) (paths []string) {
	if isVisited[dataType] || !strings.HasPrefix(dataType.PkgPath(), "ecsaudit/") && dataType.Kind() == reflect.Struct {
		return nil
	}
	isVisited[dataType] = true
	switch dataType.Kind() {
	case reflect.Func, reflect.Chan:
		return []string{path}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return listOpaqueFields(dataType.Elem(), path, isVisited)
	case reflect.Struct:
		for field := range dataType.Fields() {
			if fieldPath := path + "." + field.Name; field.IsExported() {
				paths = append(paths, listOpaqueFields(field.Type, fieldPath, isVisited)...)
			} else {
				paths = append(paths, fieldPath)
			}
		}
	}
	return paths
}

func TestSnapshot_StoredTypesArePlainData(t *testing.T) {
	for _, step := range live.ListSteps() {
		if name, entries := step.DescribeSection(); name != "" {
			for _, path := range listOpaqueFields(entries, name, map[reflect.Type]bool{}) {
				t.Errorf("%s is not plain data", path)
			}
		}
	}
}
