package projection

import (
	"slices"

	"ecsaudit/internal/unknown"
)

// Existence states whether a resource will exist after the apply.
type Existence struct {
	unknown.Result
	// Address identifies the resource block that declares it, or that a plan destroys.
	Address string
	// IsNew is true if a plan creates it. It then has only what the inputs configure.
	IsNew bool
}

// The codes that apply to every resource type.
const (
	Absent    unknown.Code = "absent"
	Destroyed unknown.Code = "destroyed"
)

// NewUnknownExistence returns the Existence of a resource that cannot be looked up.
func NewUnknownExistence(reason string) Existence {
	return Existence{Result: unknown.NewMaybeResult(reason)}
}

// resolve combines the entries of one resource with its live value. It calls load only if the entries do not decide
// the result. entry is nil unless its values take precedence. liveValue is nil unless the resource is in AWS and remains.
func (m Matches[T]) resolve[L any](load func() unknown.Lookup[L]) (entry *Entry[T], liveValue *L, existence Existence) {
	for _, candidate := range m.After {
		if candidate.Action.Creates() {
			return candidate, nil, Existence{Truth: unknown.Yes, Address: candidate.Address, IsNew: true}
		}
		if entry == nil || candidate.IsChanged {
			entry = candidate
		}
	}
	if index := slices.IndexFunc(m.Before, func(before *Entry[T]) bool { return before.Action.Destroys() }); index >= 0 {
		return nil, nil, m.newAbsence(Destroyed, m.Before[index].Address)
	}
	switch lookup := load(); {
	case lookup.IsNotFound():
		if m.UnknownReason == "" && m.findComputedName != nil {
			m.UnknownReason = m.findComputedName()
		}
		return nil, nil, m.newAbsence(Absent, "")
	case entry == nil:
		return nil, lookup.Value, Existence{Result: lookup.Result}
	case lookup.Value != nil && !entry.IsChanged: // the live value is newer than the input's
		return nil, lookup.Value, Existence{Truth: unknown.Yes, Address: entry.Address}
	default:
		return entry, lookup.Value, Existence{Truth: unknown.Yes, Address: entry.Address, Detail: lookup.Detail}
	}
}

// newAbsence returns No with code, or Maybe if m may be incomplete.
func (m Matches[T]) newAbsence(code unknown.Code, address string) Existence {
	if m.UnknownReason != "" {
		return NewUnknownExistence(m.UnknownReason)
	}
	return Existence{Result: unknown.NewNo(code), Address: address}
}

// applyChanges removes from list the elements of m.Before, and adds those of the changed entries in m.After.
// If isLive is false, list is not from AWS, so it also adds those of the unchanged entries.
func (m Matches[T]) applyChanges[E comparable](list []E, isLive bool, listElements func(*Entry[T]) []E) []E {
	var removed []E
	for _, entry := range m.Before {
		removed = append(removed, listElements(entry)...)
	}
	list = subtract(list, removed)
	for _, entry := range m.After {
		if entry.IsChanged || !isLive {
			list = append(list, listElements(entry)...)
		}
	}
	return list
}

// projectInlineList returns an inline list of entry, which may be nil, after the apply. isComplete is false if AWS may
// have more elements. A plan's list includes elements that other resources manage, so only its difference is applied to liveList.
func projectInlineList[T any, E comparable](entry *Entry[T], liveList []E, isLive bool, listElements func(*Entry[T]) []E) (list []E, isComplete bool) {
	if entry == nil {
		return liveList, isLive
	}
	after := listElements(entry)
	if entry.Action.Creates() || entry.Counterpart == nil {
		return after, entry.Action.Creates()
	}
	before := listElements(entry.Counterpart)
	removed, added := subtract(before, after), subtract(after, before)
	if !isLive {
		return after, len(removed) > 0
	}
	return append(subtract(liveList, removed), added...), true
}

// subtract returns a copy of list without the elements of removed.
func subtract[E comparable](list, removed []E) []E {
	isRemoved := newSet(removed)
	return slices.DeleteFunc(slices.Clone(list), func(element E) bool { return isRemoved[element] })
}

func newSet[E comparable](elements []E) map[E]bool {
	set := make(map[E]bool, len(elements))
	for _, element := range elements {
		set[element] = true
	}
	return set
}
