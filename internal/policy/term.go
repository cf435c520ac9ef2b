package policy

import (
	stdjson "encoding/json"
	"encoding/json/jsontext"
	"reflect"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
)

// toTerm converts document according to its JSON tags. Encoding and parsing JSON would take longer than evaluating all rules.
func toTerm(document *model.Document) *ast.Term {
	return convertValue(reflect.ValueOf(document))
}

// MarshalInput returns a document exactly as the rules see it.
func MarshalInput(document model.Redacted) (jsontext.Value, error) {
	return toJSON(toTerm(document.Document))
}

func toJSON(term *ast.Term) (jsontext.Value, error) {
	value, err := ast.JSON(term.Value)
	if err != nil {
		return nil, err
	}
	return stdjson.Marshal(value) // OPA's numbers are encoding/json's Number
}

func convertValue(value reflect.Value) *ast.Term {
	switch value.Kind() {
	case reflect.Pointer:
		return convertValue(value.Elem())
	case reflect.String:
		return ast.InternedTerm(value.String())
	case reflect.Bool:
		return ast.InternedTerm(value.Bool())
	case reflect.Slice:
		if value.Len() == 0 {
			return ast.InternedEmptyArray
		}
		elements := make([]*ast.Term, value.Len())
		for i := range elements {
			elements[i] = convertValue(value.Index(i))
		}
		return ast.ArrayTerm(elements...)
	case reflect.Map:
		object := ast.NewObjectWithCapacity(value.Len())
		for key, element := range value.Seq2() {
			object.Insert(convertValue(key), convertValue(element))
		}
		return ast.NewTerm(object)
	case reflect.Struct:
		return convertStruct(value)
	}
	if value.CanInt() {
		return ast.InternedTerm(int(value.Int()))
	}
	return ast.InternedNullTerm // a nil pointer
}

func convertStruct(value reflect.Value) *ast.Term {
	fields := listJSONFields(value.Type())
	items := make([][2]*ast.Term, 0, len(fields))
	for _, field := range fields {
		if member := value.Field(field.index); !field.optional || !member.IsZero() {
			items = append(items, ast.Item(field.key, convertValue(member)))
		}
	}
	return ast.ObjectTerm(items...)
}

type jsonField struct {
	index    int
	name     string
	key      *ast.Term
	optional bool
}

var fieldCache sync.Map

func listJSONFields(structure reflect.Type) []jsonField {
	if cached, ok := fieldCache.Load(structure); ok {
		return cached.([]jsonField)
	}
	var fields []jsonField
	for declared := range structure.Fields() {
		if name, option, _ := strings.Cut(declared.Tag.Get("json"), ","); name != "-" {
			fields = append(fields, jsonField{declared.Index[0], name, ast.StringTerm(name), option == "omitzero"})
		}
	}
	fieldCache.Store(structure, fields)
	return fields
}
