// Package stream reads a JSON document of any size in one pass, in which each input format consumes the top-level members that it recognises.
package stream

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"ecsaudit/scanner/internal/resource"
)

// The limits on one document.
const (
	// MaxValueBytes bounds one resource, output or variable, because each is fully buffered.
	MaxValueBytes = 128 << 20
	// MaxDepth is the JSON library's own limit.
	MaxDepth = 10_000
)

// ErrValueTooLarge means that a value exceeds MaxValueBytes.
var ErrValueTooLarge = fmt.Errorf("one value in it is larger than the limit of %d MiB", MaxValueBytes>>20)

// Format reads one document speculatively: whether the document has this format is known only at its end.
type Format interface {
	// Sections maps the top-level names that the format reads to functions that consume their values.
	// No two formats may read the same one.
	Sections() map[string]func() error
	// Finish returns what was read, or a nil stack if the document is of another format. Its errors quote no input.
	Finish() (*resource.Stack, []*resource.Entry, error)
}

// Document is a JSON object that is being read.
type Document struct {
	// ForHCL is true if every resource type is needed, because the HCL can refer to any.
	ForHCL bool
	// TopLevel has every top-level name so far, with its value if that is a scalar that no format reads.
	TopLevel map[string]resource.Scalar

	decoder *jsontext.Decoder
	source  io.Reader
}

// New returns a Document that reads from source.
func New(source io.Reader, forHCL bool) *Document {
	limited := &valueLimiter{source: source}
	limited.decoder = jsontext.NewDecoder(limited, resource.LenientJSON)
	return &Document{ForHCL: forHCL, TopLevel: map[string]resource.Scalar{}, decoder: limited.decoder, source: source}
}

// Read consumes the document, and passes each top-level member to the format that has a section for it.
func (d *Document) Read(formats []Format) error {
	readers := map[string]func() error{}
	for _, format := range formats {
		maps.Copy(readers, format.Sections())
	}
	return d.VisitMembers(func(name string) (err error) {
		var scalar resource.Scalar
		switch kind := d.Peek(); {
		case readers[name] != nil:
			err = readers[name]()
		case kind == '{' || kind == '[':
			err = d.Skip()
		default:
			err = d.Decode(&scalar)
		}
		d.TopLevel[name] = scalar
		return err
	})
}

// Has reports whether the document has any of these top-level names.
func (d *Document) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, has := d.TopLevel[name]
		return has
	})
}

// NeedsType reports whether a format must produce the instances of resourceType.
func (d *Document) NeedsType(isDataSource bool, resourceType string) bool {
	return d.ForHCL || resource.IsRegistered(isDataSource, resourceType)
}

// CheckVersion returns an error unless the top-level version is between oldest and newest. command is the one that writes formatName.
func (d *Document) CheckVersion(oldest, newest int, formatName, command string) error {
	switch version := d.TopLevel["version"].Int(); {
	case version < oldest:
		return fmt.Errorf("it is a %s of version %d, which is too old; ecsaudit reads versions %d and %d, which a newer `%s` writes",
			formatName, version, oldest, newest, command)
	case version > newest:
		return fmt.Errorf("it is a %s of version %d, and this ecsaudit reads versions %d and %d; upgrade ecsaudit", formatName, version, oldest, newest)
	}
	return nil
}

// ReadTrailing reports whether more text follows the document, and returns some of it.
func (d *Document) ReadTrailing() (sample []byte, found bool, err error) {
	if _, err = d.decoder.ReadToken(); errors.Is(err, io.EOF) {
		return nil, false, nil
	}
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); err != nil && !isSyntax {
		return nil, false, err
	}
	rest, _ := io.ReadAll(io.LimitReader(d.source, 1<<12)) // the sample only selects an error message
	return slices.Concat(d.decoder.UnreadBuffer(), rest), true, nil
}
