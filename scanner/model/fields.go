package model

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Element is the wildcard in Field.Path for a list index or a map key.
const Element = "*"

// Field is a node in the tree of document fields.
type Field struct {
	// Path is dotted, such as "running.definition.containers.*.image".
	Path string
	// Facts lists the facts in the `fact` tags of the field and its ancestors.
	Facts []Fact
	// Children are keyed by JSON name, or by Element.
	Children map[string]*Field
}

// Fields returns the root of the field tree of Document.
var Fields = sync.OnceValue(func() *Field { return newField("", nil, reflect.TypeFor[Document]()) })

func newField(path string, facts []Fact, valueType reflect.Type) *Field {
	field := &Field{Path: path, Facts: facts, Children: map[string]*Field{}}
	addChild := func(name, tag string, valueType reflect.Type) {
		childPath := strings.TrimPrefix(path+"."+name, ".")
		field.Children[name] = newField(childPath, slices.Concat(facts, parseFactTag(childPath, tag)), valueType)
	}
	if valueType.Kind() == reflect.Pointer {
		valueType = valueType.Elem()
	}
	switch valueType.Kind() {
	case reflect.Slice, reflect.Map:
		addChild(Element, "", valueType.Elem())
	case reflect.Struct:
		for member := range valueType.Fields() {
			if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); name != "-" {
				addChild(name, member.Tag.Get("fact"), member.Type)
			}
		}
	}
	return field
}

// parseFactTag returns the facts in tag that apply at path. Declared and Running share their types, so "running=tags" applies only under `running`.
func parseFactTag(path, tag string) (facts []Fact) {
	for entry := range strings.SplitSeq(tag, ",") {
		if side, fact, hasSide := strings.Cut(entry, "="); hasSide && strings.HasPrefix(path, side+".") {
			facts = append(facts, Fact(fact))
		} else if !hasSide && entry != "" {
			facts = append(facts, Fact(entry))
		}
	}
	return facts
}
