package policy

import (
	"maps"
	"strings"

	"ecsaudit/scanner/model"
)

// origin is a possible source of a Rego value or of a part of it: an input field, a string literal or, if both are unset, a computed value.
type origin struct {
	// keyPath lists the keys from the value to that part, each terminated by keyEnd.
	keyPath string
	field   *model.Field
	text    string
}

// origins is the set of possible sources of a value. It is nil for an unbound variable.
type origins map[origin]bool

const (
	keyEnd = "\x00"
	// anyKey is an index, or a key that is computed. memberKey leads to a set's member, which is its own key.
	anyKey    = "\x01"
	memberKey = "\x02"
)

func newComputedOrigins() origins { return origins{{}: true} }

func mergeOrigins(values ...origins) origins {
	all := origins{}
	for _, value := range values {
		maps.Copy(all, value)
	}
	return all
}

// keys returns the string literals among the origins, and anyKey if there is any other origin.
func (o origins) keys() map[string]bool {
	keys := map[string]bool{}
	for item := range o {
		if item.keyPath == "" && item.text != "" {
			keys[item.text] = true
		} else {
			keys[anyKey] = true
		}
	}
	return keys
}

// nestUnder returns the origins of a collection that holds this value at key.
func (o origins) nestUnder(key string) origins {
	collection := origins{}
	for item := range o {
		item.keyPath = key + keyEnd + item.keyPath
		collection[item] = true
	}
	return collection
}

// lookUp returns the origins of a collection's values at requestedKeys, and the origins of the matching keys.
func (o origins) lookUp(requestedKeys map[string]bool) (elements, keys origins) {
	elements, keys = origins{}, origins{}
	for item := range o {
		key, rest, isNested := strings.Cut(item.keyPath, keyEnd)
		part := origin{rest, item.field, item.text}
		switch {
		case isNested && key == memberKey:
			elements[part], keys[part] = true, true
		case isNested && key == anyKey:
			elements[part], keys[origin{}] = true, true
		case isNested && (requestedKeys[key] || requestedKeys[anyKey]):
			elements[part], keys[origin{text: key}] = true, true
		case isNested || item.text != "":
		case item.field == nil:
			elements[origin{}], keys[origin{}] = true, true
		default:
			for name, child := range item.field.Children {
				if name == model.Element {
					elements[origin{field: child}], keys[origin{}] = true, true
				} else if requestedKeys[name] || requestedKeys[anyKey] {
					elements[origin{field: child}], keys[origin{text: name}] = true, true
				}
			}
		}
	}
	return elements, keys
}
