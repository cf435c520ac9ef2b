package stream

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// valueLimiter prevents the decoder from buffering more than MaxValueBytes for one value.
type valueLimiter struct {
	source    io.Reader
	decoder   *jsontext.Decoder
	bytesRead int64
}

func (w *valueLimiter) Read(p []byte) (int, error) {
	if w.bytesRead-w.decoder.InputOffset() > MaxValueBytes {
		return 0, ErrValueTooLarge
	}
	n, err := io.ReadFull(w.source, p) // the decoder grows its buffer, and so reads less often, only if it is filled
	if w.bytesRead += int64(n); n > 0 && err == io.ErrUnexpectedEOF {
		err = nil
	}
	return n, err
}

// Peek returns the kind of the next value.
func (d *Document) Peek() jsontext.Kind { return d.decoder.PeekKind() }

// ReadRaw returns a copy of the next value.
func (d *Document) ReadRaw() (jsontext.Value, error) {
	raw, err := d.decoder.ReadValue()
	return raw.Clone(), err
}

// Decode decodes the next value.
func (d *Document) Decode(target any) error { return json.UnmarshalDecode(d.decoder, target) }

// VisitMembers calls visit for each member of the next value, an object or null. Visit must consume the member's value.
func (d *Document) VisitMembers(visit func(name string) error) error {
	return d.visitContainer('{', '}', func() error {
		name, err := d.decoder.ReadToken()
		if err != nil {
			return err
		}
		return visit(name.String())
	})
}

// VisitElements calls visit for each element of the next value, an array or null.
func (d *Document) VisitElements(visit func() error) error { return d.visitContainer('[', ']', visit) }

func (d *Document) visitContainer(open, end jsontext.Kind, visit func() error) error {
	if kind := d.decoder.PeekKind(); kind != open {
		if err := d.decoder.SkipValue(); err != nil || kind == 'n' {
			return err
		}
		return &json.SemanticError{ByteOffset: d.decoder.InputOffset()}
	}
	if _, err := d.decoder.ReadToken(); err != nil {
		return err
	}
	for d.decoder.PeekKind() != end {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err := d.decoder.ReadToken()
	return err
}

// VisitMember visits one member of the next object and skips the others.
func (d *Document) VisitMember(memberName string, visit func() error) error {
	return d.VisitMembers(func(name string) error {
		if name == memberName {
			return visit()
		}
		return d.Skip()
	})
}

// Skip discards a value of any size. ReadValue is several times faster than reading tokens, but buffers the value, so Skip descends to the elements of
// the first list, which are resources, and calls ReadValue on each.
func (d *Document) Skip() error {
	switch d.decoder.PeekKind() {
	case '{':
		return d.VisitMembers(func(name string) error {
			if name == "child_modules" && d.decoder.PeekKind() == '[' {
				return d.VisitElements(d.Skip)
			}
			return d.Skip()
		})
	case '[':
		return d.VisitElements(d.skipBuffered)
	}
	return d.skipBuffered()
}

func (d *Document) skipBuffered() error {
	_, err := d.decoder.ReadValue()
	return err
}
