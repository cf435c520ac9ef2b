package resource

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"

	"ecsaudit/internal/parallel"
)

// Entry is an instance as an input format produces it.
type Entry struct {
	Instance
	// Unpack, if set, completes the instance from data whose decoding the format deferred. Entries are unpacked in parallel.
	Unpack func(*Instance) error
}

// AddEntries adds the entries of a document to the stack. If forHCL is true, it also fills Objects.
func (s *Stack) AddEntries(entries []*Entry, forHCL bool) error {
	type outcome struct {
		*Entry
		add func(*Stack)
		err error
	}
	outcomes := make([]outcome, len(entries))
	parallel.ForEach(entries, func(i int, entry *Entry) {
		outcomes[i].Entry = entry
		outcomes[i].add, outcomes[i].err = entry.finalize(forHCL)
	})
	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.Address, b.Address) })
	s.raw = map[typeKey][]*Instance{}
	if forHCL {
		s.Objects = map[string][]*Object{}
	}
	for _, result := range outcomes {
		if result.err != nil {
			return result.err
		}
		if result.ChangesBehavior() && FindWorkloadKind(result.Type) == nil && !IsDefinition(result.Type) {
			s.ChangesDependencies = true
		}
		if result.add != nil {
			result.add(s)
		}
		if key := (typeKey{result.IsDataSource, result.Type}); rawTypes[key] {
			s.raw[key] = append(s.raw[key], &result.Instance)
		}
		if len(result.Attributes) > 0 {
			block := FormatBlockAddress(result.Module, result.LocalAddress())
			s.Objects[block] = append(s.Objects[block], result.Object)
		}
	}
	return nil
}

// finalize unpacks and decodes the entry, and releases its JSON unless the type is a RawType.
func (e *Entry) finalize(forHCL bool) (add func(*Stack), err error) {
	if e.Unpack != nil {
		if err := e.Unpack(&e.Instance); err != nil {
			return nil, e.sanitizeError(err)
		}
		e.Unpack = nil
	}
	for _, raw := range []*jsontext.Value{&e.After, &e.Before, &e.Recorded} {
		if raw.Kind() == 'n' {
			*raw = nil
		}
	}
	if e.isUnchanged() {
		e.Before = e.After
	}
	if forHCL && e.After.Kind() == '{' {
		e.Attributes = e.After
	}
	if e.Action == Update {
		e.diffUpdate()
	}
	if decode := descriptors[e.Type].decode; decode != nil && !e.IsDataSource {
		add, err = decode(&e.Instance)
	}
	if !rawTypes[typeKey{e.IsDataSource, e.Type}] {
		e.After, e.Before, e.Recorded = nil, nil, nil
	}
	return add, err
}
