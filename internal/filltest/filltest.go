// Package filltest builds values in which every exported field is set, for tests that must cover all fields of a type.
package filltest

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

// Filler sets every exported field of a value, recursively.
type Filler struct {
	// Text returns the value of a string, given the path of its field, such as "Document.Plan.Reason".
	Text func(path string) string
	// Members are pointers whose types are used for the interfaces that they implement.
	Members []any
}

// Fill sets value. It fails the test for a type that is not plain data: a function, a channel, an interface without a member, or a recursive type.
func (f Filler) Fill(t testing.TB, value reflect.Value) {
	t.Helper()
	f.fillValue(t, value, value.Type().Name(), nil)
}

func (f Filler) fillValue(t testing.TB, value reflect.Value, path string, parents []reflect.Type) {
	valueType := value.Type()
	if slices.Contains(parents, valueType) {
		t.Fatalf("%s has the recursive type %s", path, valueType)
	}
	newValue := func(elementType reflect.Type) reflect.Value {
		element := reflect.New(elementType).Elem()
		f.fillValue(t, element, path, append(parents, valueType))
		return element
	}
	switch kind := value.Kind(); {
	case valueType == reflect.TypeFor[time.Time]():
		value.Set(reflect.ValueOf(time.Unix(1, 0).UTC()))
	case kind == reflect.String:
		value.SetString(f.Text(path))
	case kind == reflect.Bool:
		value.SetBool(true)
	case value.CanInt() || value.CanUint() || value.CanFloat():
		value.Set(reflect.ValueOf(7).Convert(valueType))
	case kind == reflect.Pointer:
		value.Set(newValue(valueType.Elem()).Addr())
	case kind == reflect.Slice:
		value.Set(reflect.Append(value, newValue(valueType.Elem())))
	case kind == reflect.Map:
		value.Set(reflect.MakeMap(valueType))
		value.SetMapIndex(newValue(valueType.Key()), newValue(valueType.Elem()))
	case kind == reflect.Struct:
		for field, member := range value.Fields() {
			if member.CanSet() {
				f.fillValue(t, member, path+"."+field.Name, append(parents, valueType))
			}
		}
	default:
		index := slices.IndexFunc(f.Members, func(member any) bool { return reflect.TypeOf(member).AssignableTo(valueType) })
		if index < 0 {
			t.Fatalf("%s has the type %s, which is not plain data", path, valueType)
		}
		value.Set(newValue(reflect.TypeOf(f.Members[index])))
	}
}

// ListChangedFields returns "PACKAGE.TYPE.FIELD" for each innermost struct field that differs between a filled value and a copy.
func ListChangedFields(before, after any) []string {
	return listChangedFields(reflect.ValueOf(before), reflect.ValueOf(after), "")
}

func listChangedFields(before, after reflect.Value, name string) (names []string) {
	switch {
	case reflect.DeepEqual(before.Interface(), after.Interface()):
	case before.Kind() == reflect.Pointer || before.Kind() == reflect.Interface:
		return listChangedFields(before.Elem(), after.Elem(), name)
	case before.Kind() == reflect.Slice:
		return listChangedFields(before.Index(0), after.Index(0), name)
	case before.Kind() == reflect.Map:
		beforeKey, afterKey := before.MapKeys()[0], after.MapKeys()[0]
		return append(listChangedFields(beforeKey, afterKey, name), listChangedFields(before.MapIndex(beforeKey), after.MapIndex(afterKey), name)...)
	case before.Kind() == reflect.Struct:
		for field, member := range before.Fields() {
			if field.IsExported() {
				names = append(names, listChangedFields(member, after.FieldByIndex(field.Index), before.Type().String()+"."+field.Name)...)
			}
		}
	default:
		return []string{name}
	}
	return names
}
