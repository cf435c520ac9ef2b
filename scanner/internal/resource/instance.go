package resource

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
)

// Instance is an Object with its attributes as JSON. Sensitive values are not redacted, and unknown values are null or absent: see Object.Sensitive and
// Object.Unknown.
type Instance struct {
	*Object
	// After has the values in a state, or the values after the apply. It is nil if the object is deposed, destroyed or forgotten.
	After jsontext.Value
	// Before has the refreshed values in a plan, or the values of a deposed object.
	Before jsontext.Value
	// Recorded has the values in the state before the refresh, if the refresh changed them.
	Recorded jsontext.Value
	// Deposed is true for a replaced object that has the same address as its replacement.
	Deposed bool
}

// Type is a handle to the instances of a Stack that are decoded as a T. The registry maps resource types to handles.
type Type[T any] struct{ name string }

func (t Type[T]) decode(instance *Instance) (func(*Stack), error) {
	resource, err := Decode[T](instance)
	return func(s *Stack) { t.Set(s, append(t.List(s), resource)) }, err
}

// List returns the instances in s, sorted by address.
func (t Type[T]) List(s *Stack) []*Resource[T] {
	resources, _ := s.decoded[t.name].([]*Resource[T]) // nil if there are none
	return resources
}

// Set replaces a stack's instances.
func (t Type[T]) Set(s *Stack, resources []*Resource[T]) {
	if s.decoded == nil {
		s.decoded = map[string]any{}
	}
	s.decoded[t.name] = resources
}

// RawType is a handle to the instances of a Stack that RegisterRaw retains as JSON.
type RawType struct{ names []string }

// List returns the instances in s, including those that a plan removes, sorted by type and then by address.
func (k RawType) List(s *Stack) (instances []*Instance) {
	for _, name := range k.names {
		instances = append(instances, s.raw[parseTypeKey(name)]...)
	}
	return instances
}

// Decode decodes instance without caching. The error contains no attribute value.
func Decode[T any](instance *Instance) (*Resource[T], error) {
	resource := &Resource[T]{Object: instance.Object}
	err := errors.Join(decodeValues(instance.After, &resource.Values), decodeValues(instance.Recorded, &resource.Recorded))
	if instance.isUnchanged() {
		resource.Before = resource.Values
	} else {
		err = errors.Join(err, decodeValues(instance.Before, &resource.Before))
	}
	return resource, instance.sanitizeError(err)
}

// LenientJSON accepts all JSON that Terraform accepts.
var LenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func decodeValues[T any](raw jsontext.Value, target **T) error {
	if len(raw) == 0 {
		return nil
	}
	return json.Unmarshal(raw, target, LenientJSON)
}

func (i *Instance) isUnchanged() bool { return i.Action == NoOp || i.Action == Unplanned }

func (i *Instance) sanitizeError(err error) error {
	if err == nil {
		return nil
	}
	attribute := ""
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		for name := range semantic.JSONPointer.Tokens() {
			attribute = " (" + name + ")"
			break
		}
	}
	return fmt.Errorf("%s has an attribute%s of a type that no AWS provider writes; was the file edited?", i.Address, attribute)
}
