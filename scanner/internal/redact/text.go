package redact

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

// The classes of a string field. Fixed, aws, setting and name are values of the `text` tag, which also applies to the fields below it.
const (
	// fixedText is never changed.
	fixedText = "fixed"
	// awsText is free text, from which secret values and sensitive names are removed.
	awsText = "aws"
	// settingText is a part of a task definition, which package taskdef has redacted. Sensitive names are replaced.
	settingText = "setting"
	// revisionText is a field of model.Revision.
	revisionText = "revision"
	// nameText is a name, an id or a message of ecsaudit, and the class of a field with an `attribute` tag. Sensitive names are replaced.
	nameText = "name"
	// unclassifiedText is any other field. Its whole value is replaced with unclassifiedPlaceholder.
	unclassifiedText = "unclassified"

	unclassifiedPlaceholder = "(withheld: unclassified field)"
)

// classifiedField is an exported struct field. If class is nameText or unclassifiedText, a parent's `text` tag overrides it.
type classifiedField struct {
	index int
	class string
}

var fieldsByType sync.Map

func classifyFields(structType reflect.Type) (fields []classifiedField) {
	if cached, ok := fieldsByType.Load(structType); ok {
		return cached.([]classifiedField)
	}
	for field := range structType.Fields() {
		class := field.Tag.Get("text")
		switch {
		case !field.IsExported():
			continue
		case structType == reflect.TypeFor[model.Revision]():
			class = revisionText
		case class == nameText || class == fixedText || class == awsText || class == settingText:
		case field.Tag.Get("attribute") != "":
			class = nameText
		default:
			class = unclassifiedText
		}
		fields = append(fields, classifiedField{field.Index[0], class})
	}
	fieldsByType.Store(structType, fields)
	return fields
}

func (f classifiedField) resolveClass(parentClass string) string {
	if (f.class == nameText || f.class == unclassifiedText) && parentClass != nameText && parentClass != unclassifiedText {
		return parentClass
	}
	return f.class
}

// containsText reports whether matches is true for any non-empty string in value, given the class of value itself.
func containsText(value reflect.Value, class string, matches func(text, class string) bool) bool {
	switch value.Kind() {
	case reflect.String:
		return value.Len() > 0 && matches(value.String(), class)
	case reflect.Pointer, reflect.Interface:
		return containsText(value.Elem(), class, matches)
	case reflect.Slice, reflect.Map:
		for key, element := range value.Seq2() {
			if containsText(key, class, matches) || containsText(element, class, matches) {
				return true
			}
		}
	case reflect.Struct:
		return slices.ContainsFunc(classifyFields(value.Type()), func(field classifiedField) bool {
			return containsText(value.Field(field.index), field.resolveClass(class), matches)
		})
	}
	return false
}

// copyText returns a deep copy of value with transform applied to each string that is not tagged "fixed". Unclassified fields are redacted.
func copyText[T any](value T, transform func(text, class string) string) (copied T) {
	textCopier(transform).copyValue(reflect.ValueOf(&copied).Elem(), reflect.ValueOf(&value).Elem(), nameText)
	return copied
}

// isFreeString reports whether a string type holds arbitrary text. Any other string type is an enumeration.
func isFreeString(stringType reflect.Type) bool {
	return stringType == reflect.TypeFor[string]() || stringType == reflect.TypeFor[unknown.Text]()
}

type textCopier func(text, class string) string

func (transform textCopier) copyValue(to, from reflect.Value, class string) {
	if to.Set(from); from.IsZero() {
		return
	}
	switch from.Kind() {
	case reflect.String:
		if class == unclassifiedText {
			to.SetString(unclassifiedPlaceholder)
		} else if class != fixedText && isFreeString(from.Type()) {
			to.SetString(transform(from.String(), class))
		}
	case reflect.Pointer:
		to.Set(reflect.New(from.Type().Elem()))
		transform.copyValue(to.Elem(), from.Elem(), class)
	case reflect.Interface:
		member := reflect.New(from.Elem().Type()).Elem()
		transform.copyValue(member, from.Elem(), class)
		to.Set(member)
	case reflect.Slice:
		to.Set(reflect.MakeSlice(from.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			transform.copyValue(to.Index(i), from.Index(i), class)
		}
	case reflect.Map:
		to.Set(reflect.MakeMap(from.Type()))
		keys := from.MapKeys() // sorted, because placeholders are numbered in order of first use
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			newKey, entry := reflect.New(key.Type()).Elem(), reflect.New(from.Type().Elem()).Elem()
			transform.copyValue(newKey, key, class)
			transform.copyValue(entry, from.MapIndex(key), class)
			to.SetMapIndex(newKey, entry)
		}
	case reflect.Struct:
		for _, field := range classifyFields(from.Type()) {
			transform.copyValue(to.Field(field.index), from.Field(field.index), field.resolveClass(class))
		}
	}
}
