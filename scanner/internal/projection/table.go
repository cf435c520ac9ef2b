package projection

import (
	"encoding/json/v2"
	"reflect"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/parallel"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
)

// Table is a set of resource types that decode into T. Attribute values may contain placeholders, so the fields of T
// must be unknown.Text, resource.Scalar or resource.List.
type Table[T any] struct {
	types          resource.RawType
	attributeNames []string
}

// NewTable registers resourceTypes. Call it in the initializer of a package variable.
func NewTable[T any](resourceTypes ...string) *Table[T] {
	return &Table[T]{resource.RegisterRaw(resourceTypes...), listAttributeNames[T]()}
}

// Entry is the values of a resource at one time. A changed resource has two entries: change.before (IsBefore is true) and change.after.
type Entry[T any] struct {
	*resource.Object
	Input  *resource.Input
	Values *T
	// Computed lists the attributes that are unknown only because the HCL omits them.
	Computed resource.Paths
	IsBefore bool
	// IsChanged is true if a plan creates or destroys the resource, or changes one of T's attributes.
	IsChanged bool
	// Counterpart is the resource's other entry, or nil.
	Counterpart *Entry[T]
	// Scope is the account and region, as far as the resource or its input specifies them.
	Scope arn.Scope
	// hasDecodeError is true if the attributes do not decode into T.
	hasDecodeError bool
}

// omitComputed returns value, or "" if the HCL omits attribute.
func (e *Entry[T]) omitComputed(attribute string, value unknown.Text) unknown.Text {
	if e.Computed.Contains(attribute) {
		return ""
	}
	return value
}

// identityAttributes are the attributes that identify a resource and its scope.
type identityAttributes struct {
	ID     string `json:"id"`
	ARN    string `json:"arn"`
	Region string `json:"region"`
}

func listAttributeNames[T any]() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Evaluate returns the attributes of block after the apply. It returns nil if the source code is unavailable.
func Evaluate[T any](block *link.Block) *T {
	var values T
	if block.Source == nil || block.After(listAttributeNames[T]()...).Decode(&values) != nil {
		return nil
	}
	return &values
}

// ListElements returns the known elements of list, followed by one placeholder if it is incomplete.
func ListElements(list resource.List[unknown.Text]) []unknown.Text {
	if list.Incomplete {
		return append(slices.Clip(list.Known), unknown.Placeholder)
	}
	return slices.Clip(list.Known)
}

// All lists the entries of every input. Unlike Index.Find, it records no dependency.
func (t *Table[T]) All(state *ProjectedState) []*Entry[T] {
	return state.memoize(t, func() (entries []*Entry[T]) {
		for _, input := range state.inputs {
			entries = append(entries, t.decodeInput(state, input)...)
		}
		return entries
	})
}

// HasChanges reports whether a plan changes any resource of the table's types. It decodes nothing.
func (t *Table[T]) HasChanges(state *ProjectedState) bool {
	return state.memoize([2]any{"has changes", t}, func() bool { return state.hasChangedInstance(t.types.List) })
}

// hasUpdates reports whether a plan destroys an existing resource of the table, or changes one of T's attributes in it.
func (t *Table[T]) hasUpdates(state *ProjectedState) bool {
	return t.HasChanges(state) && state.memoize([2]any{"has updates", t}, func() bool {
		return slices.ContainsFunc(t.All(state), func(entry *Entry[T]) bool { return entry.IsBefore })
	})
}

func (t *Table[T]) decodeInput(state *ProjectedState, input *resource.Input) []*Entry[T] {
	instances := slices.DeleteFunc(t.types.List(input.Stack), func(instance *resource.Instance) bool {
		return instance.Deleted && !instance.Action.Creates() || instance.Deposed && !instance.Action.Destroys()
	})
	afterValues := make([]resource.Attributes, len(instances))
	for i, instance := range instances {
		afterValues[i] = t.evaluateAfter(state, input, instance)
	}
	scope := state.ResolveScope(input, arn.Scope{})
	if scope.hasMultipleProviders {
		scope.Scope = arn.Scope{}
	}
	entries := make([][]*Entry[T], len(instances))
	parallel.ForEach(instances, func(i int, instance *resource.Instance) { entries[i] = newEntries[T](instance, afterValues[i], scope) })
	return slices.Concat(entries...)
}

func (t *Table[T]) evaluateAfter(state *ProjectedState, input *resource.Input, instance *resource.Instance) resource.Attributes {
	switch {
	case instance.Action == resource.Forget: // the resource remains in AWS
		return resource.Attributes{JSON: instance.Before}
	case instance.After == nil || !slices.ContainsFunc(t.attributeNames, instance.Unknown.Contains):
		return resource.Attributes{JSON: instance.After}
	}
	if block := state.Inventory.FindBlock(input, instance.Object); block.Source != nil {
		return block.Source.After(t.attributeNames...)
	}
	return instance.FillPlaceholders(t.attributeNames...)
}

func newEntries[T any](instance *resource.Instance, after resource.Attributes, scope ProviderScope) (entries []*Entry[T]) {
	addEntry := func(attributes resource.Attributes, recordedJSON []byte, isBefore bool) {
		entry := &Entry[T]{Object: instance.Object, Input: scope.input, Values: new(T), Computed: attributes.Computed, IsBefore: isBefore, Scope: scope.Scope}
		entry.hasDecodeError = json.Unmarshal(attributes.JSON, entry.Values, resource.LenientJSON) != nil
		var identity identityAttributes
		_ = json.Unmarshal(recordedJSON, &identity, resource.LenientJSON) // on an error, the provider's scope applies
		if arnScope := arn.ParseScope(identity.ARN); arnScope.Account != "" {
			entry.Scope = arnScope
		} else if identity.Region != "" {
			entry.Scope.Region = identity.Region
		}
		entries = append(entries, entry)
	}
	if after.JSON != nil {
		addEntry(after, instance.After, false)
	}
	if instance.Action.Changes() && instance.Before != nil {
		addEntry(resource.Attributes{JSON: instance.Before}, instance.Before, true)
	}
	if len(entries) == 2 {
		if instance.Action == resource.Update && reflect.DeepEqual(entries[0].Values, entries[1].Values) {
			return entries[:1]
		}
		entries[0].Counterpart, entries[1].Counterpart = entries[1], entries[0]
	}
	for _, entry := range entries {
		entry.IsChanged = instance.Action.Changes()
	}
	return entries
}
