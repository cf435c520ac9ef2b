package link

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/scanner/internal/resource"
)

// addressIndex finds an input's resources of one type by the addresses in references and dependencies, which have no instance keys.
type addressIndex[T comparable] struct {
	byObject map[*resource.Object]T
	// byKey has each item under its configuration address alone, with its module instance, and with its instance keys.
	byKey map[indexKey][]T
}

type indexKey struct{ address, module, keys string }

func newIndex[T comparable]() *addressIndex[T] {
	return &addressIndex[T]{byObject: map[*resource.Object]T{}, byKey: map[indexKey][]T{}}
}

func (x *addressIndex[T]) add(object *resource.Object, item T) {
	x.byObject[cmp.Or(object.Original, object)] = item
	address := object.ConfigAddress()
	indexKeys := []indexKey{{address: address}, {address: address, module: "/" + object.Module}}
	if keys := formatInstanceKeys(object); keys != "" {
		indexKeys = append(indexKeys, indexKey{address: address, keys: keys})
	}
	for _, key := range indexKeys {
		x.byKey[key] = append(x.byKey[key], item)
	}
}

// findNearest returns the instances at address that a reference in from can denote. It prefers those in from's module instance and then, if byKey is
// true, those with from's instance keys.
func (x *addressIndex[T]) findNearest(address string, from *resource.Object, byKey bool) []T {
	candidates := x.byKey[indexKey{address: address}]
	if sameModule := x.byKey[indexKey{address: address, module: "/" + from.Module}]; len(sameModule) > 0 {
		candidates = sameModule
	}
	if keyed := x.byKey[indexKey{address: address, keys: formatInstanceKeys(from)}]; byKey && len(candidates) > 1 && len(keyed) > 0 {
		candidates = keyed
	}
	return slices.Clip(candidates)
}

// formatInstanceKeys returns the for_each keys in object's address or, if it has none, the count indexes.
func formatInstanceKeys(object *resource.Object) string {
	if !strings.Contains(object.Address, "[") {
		return ""
	}
	steps, _ := resource.ParseModule(object.Module)
	byKind := map[resource.KeyKind]string{}
	for _, step := range append(steps, resource.ModuleStep{Key: object.Key}) {
		byKind[step.Key.Kind] += step.Key.String()
	}
	if names := byKind[resource.NameKey]; names != "" {
		return names
	}
	return byKind[resource.IndexKey]
}
