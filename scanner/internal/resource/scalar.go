package resource

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
)

// Scalar is a string, number or boolean as text; empty when null or absent. Old states hold every
// value as a string, and providers have changed the types of some attributes.
type Scalar string

// UnmarshalJSONFrom accepts any JSON value, and keeps only a scalar.
func (s *Scalar) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '{' || kind == '[' || kind == 'n' {
		*s = ""
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err == nil {
		*s = Scalar(token.String())
	}
	return err
}

// IsTrue reports whether the value is true.
func (s Scalar) IsTrue() bool { return s == "true" }

// Int returns the number, or 0.
func (s Scalar) Int() int {
	number, _ := strconv.Atoi(string(s))
	return number
}

// OptionalInt returns nil unless the value is a number.
func (s Scalar) OptionalInt() *int {
	if number, err := strconv.Atoi(string(s)); err == nil {
		return &number
	}
	return nil
}

// OptionalBool returns nil when there is no value.
func (s Scalar) OptionalBool() *bool {
	if s == "" {
		return nil
	}
	return new(s.IsTrue())
}

// Blocks is a nested block: a list or, in some formats, a single object. It is nil if the attribute is absent from the input.
type Blocks[T any] []T

// UnmarshalJSONFrom accepts a list, one object or null.
func (b *Blocks[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '[':
		return json.UnmarshalDecode(decoder, (*[]T)(b))
	case '{':
		*b = make(Blocks[T], 1)
		return json.UnmarshalDecode(decoder, &(*b)[0])
	}
	*b = Blocks[T]{}
	return decoder.SkipValue()
}

// First returns the first block, or the zero value.
func (b Blocks[T]) First() (first T) {
	if len(b) > 0 {
		first = b[0]
	}
	return first
}
