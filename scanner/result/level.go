package result

import (
	"fmt"
	"slices"
)

// Level is the severity of a finding. The zero value means unset.
type Level int

// Levels in ascending severity.
const (
	Note Level = iota + 1
	Warning
	Error
)

var levelNames = []string{"", "note", "warning", "error"}

// ParseLevel returns the Level with the given name.
func ParseLevel(name string) (Level, error) {
	if index := slices.Index(levelNames, name); index > 0 {
		return Level(index), nil
	}
	return 0, fmt.Errorf("%q is not a level; use error, warning or note", name)
}

func (l Level) String() string { return levelNames[l] }

// MarshalText implements encoding.TextMarshaler.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Level) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLevel(string(text))
	return err
}
