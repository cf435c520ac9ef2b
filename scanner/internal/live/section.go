package live

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/redact"
)

// SnapshotCodec converts between a cache and its section of a snapshot. It is a Section or a ConvertedSection.
type SnapshotCodec[T any] interface {
	describeSection() (name string, entries reflect.Type)
	encodeSection(*Cache[T], redact.Aliases) (jsontext.Value, error)
	decodeSection(*Cache[T], jsontext.Value) error
}

// Section is a section of a snapshot that stores the loader's own value type.
type Section[T any] = ConvertedSection[T, T]

// ConvertedSection stores values of type T as type Stored, which must be plain data: exported fields only.
// Sensitive names are replaced with aliases in every key and value.
type ConvertedSection[T, Stored any] struct {
	Name string
	// IsPublic, if set, reports whether the snapshot may hold key at all.
	IsPublic func(data *Data, key string) bool
	// Store returns a redacted copy of value, which is nil for a resource that does not exist.
	// Restore converts a decoded value. Both are optional if T and Stored are the same type.
	Store   func(data *Data, key string, value *T) unknown.Lookup[Stored]
	Restore func(*Stored) *T
	// StoreKey, if set, returns the redacted form of key.
	StoreKey func(aliases redact.Aliases, key string) string
}

// snapshotEntry has neither field if the resource does not exist.
type snapshotEntry[T any] struct {
	Value   *T     `json:"value,omitzero" text:"name"`
	Failure string `json:"failure,omitzero" text:"name"`
}

func (s ConvertedSection[T, Stored]) describeSection() (string, reflect.Type) {
	return s.Name, reflect.TypeFor[map[string]snapshotEntry[Stored]]()
}

// encodeSection returns nil if there are no entries.
func (s ConvertedSection[T, Stored]) encodeSection(cache *Cache[T], aliases redact.Aliases) (jsontext.Value, error) {
	entries := map[string]snapshotEntry[Stored]{}
	onlyRequested := cache.loader.isOnDemand() && !cache.isPrefetched.Load()
	for key, lookup := range cache.All() {
		if s.IsPublic != nil && !s.IsPublic(cache.data, key) || onlyRequested && !cache.requested[key] {
			continue
		}
		entry := snapshotEntry[Stored]{Failure: lookup.Detail}
		if s.Store == nil {
			entry.Value = any(lookup.Value).(*Stored)
		} else if !lookup.IsUnavailable() {
			stored := s.Store(cache.data, key, lookup.Value)
			entry = snapshotEntry[Stored]{stored.Value, stored.Detail}
		}
		if s.StoreKey != nil {
			key = s.StoreKey(aliases, key)
		}
		entries[key] = entry
	}
	if len(entries) == 0 {
		return nil, nil
	}
	return json.Marshal(redact.ApplyAliases(aliases, entries), SnapshotOptions)
}

func (s ConvertedSection[T, Stored]) decodeSection(cache *Cache[T], encoded jsontext.Value) error {
	var entries map[string]snapshotEntry[Stored]
	err := json.Unmarshal(encoded, &entries, SnapshotOptions)
	for key, entry := range entries {
		var value *T
		if entry.Value != nil && s.Restore != nil {
			value = s.Restore(entry.Value)
		} else if entry.Value != nil {
			value = any(entry.Value).(*T)
		}
		lookup := NewLookup(value)
		if entry.Failure != "" { // value may be a partial result
			lookup.Result = unknown.Result{Truth: unknown.Maybe, Code: CodeRecordedFailure, Detail: entry.Failure}
		}
		cache.Set(key, lookup)
	}
	return err
}

func (c *Cache[T]) encodeInto(sections map[string]jsontext.Value, aliases redact.Aliases) error {
	if c.loader.Snapshot == nil {
		return nil
	}
	encoded, err := c.loader.Snapshot.encodeSection(c, aliases)
	if name, _ := c.loader.describeSection(); encoded != nil {
		sections[name] = encoded
	}
	return err
}

func (c *Cache[T]) decodeFrom(file *snapshotFile) error {
	name, _ := c.loader.describeSection()
	if name == "" || file.Sections[name].Kind() != '{' {
		return nil
	}
	return c.loader.Snapshot.decodeSection(c, c.data.Redactor.Restore(file.Sections[name], file.Lineages))
}

func (l *Loader[T]) describeSection() (string, reflect.Type) {
	if l.Snapshot == nil {
		return "", nil
	}
	return l.Snapshot.describeSection()
}

// DescribeSection returns the name of the step's snapshot section and the Go type of its JSON, or "" and nil if it has none.
func (s *Step) DescribeSection() (name string, entries reflect.Type) {
	if s.loader == nil {
		return "", nil
	}
	return s.loader.describeSection()
}
