package live

import (
	"encoding/json/v2"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
)

var listSensitiveNetworkIDs = Memoize(func(data *Data) []string { return data.Redactor.ListNetworkIDs(data.Inventory) })

// IsSensitiveNetworkID reports whether an input marks id, of a subnet or another network resource, as sensitive.
func (d *Data) IsSensitiveNetworkID(id string) bool {
	_, isSensitive := slices.BinarySearch(listSensitiveNetworkIDs(d), id)
	return isSensitive
}

// NewNetworkSection returns a section that omits the keys and values that contain a sensitive network ID.
// Network resources refer to each other, so the value of a public key can contain one.
func NewNetworkSection[T any](name string) Section[T] {
	return Section[T]{
		Name:     name,
		IsPublic: func(data *Data, key string) bool { return !data.IsSensitiveNetworkID(ParseKeyName(key)) },
		Store: func(data *Data, _ string, value *T) unknown.Lookup[T] {
			encoded, _ := json.Marshal(value, SnapshotOptions) // plain data cannot fail
			if slices.ContainsFunc(strings.Split(string(encoded), `"`), data.IsSensitiveNetworkID) {
				return Sensitive.Lookup[T]()
			}
			return NewLookup(value)
		},
	}
}

// NewPolicySection returns a section that omits a value if an input marks one of its policies as sensitive.
// getARN returns the ARN of the resource that has the policies. If it is nil, the name in the key is used.
func NewPolicySection[T any](name string, getARN func(*T) string) Section[T] {
	return Section[T]{Name: name, Store: func(data *Data, key string, value *T) unknown.Lookup[T] {
		resourceName := ParseKeyName(key)
		if getARN != nil && value != nil {
			resourceName = getARN(value)
		}
		if value != nil && data.Redactor.IsPolicySensitive(resourceName) {
			return Sensitive.Lookup[T]()
		}
		return NewLookup(value)
	}}
}
