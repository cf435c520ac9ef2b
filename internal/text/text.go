// Package text reads files encoded as UTF-8, with or without a BOM, or as UTF-16.
package text

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TooLargeError reports input that is larger than Limit bytes.
type TooLargeError struct{ Limit int64 }

func (e TooLargeError) Error() string {
	return fmt.Sprintf("it is larger than the limit of %d MiB", e.Limit>>20)
}

// CheckSize returns a TooLargeError if r is a regular file larger than limit. It reads nothing.
func CheckSize(r io.Reader, limit int64) error {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
			return TooLargeError{limit}
		}
	}
	return nil
}

// NewReader decodes r to UTF-8. It fails with TooLargeError: at once for a file, and otherwise after limit bytes.
func NewReader(r io.Reader, limit int64) io.Reader {
	return transform.NewReader(&limitReader{r, limit, limit, CheckSize(r, limit)}, unicode.BOMOverride(transform.Nop))
}

// ReadAll reads and closes file.
func ReadAll(file io.ReadCloser, limit int64) ([]byte, error) {
	data, err := io.ReadAll(NewReader(file, limit))
	return data, errors.Join(err, file.Close())
}

// ReadFile reads and decodes the file at path. Its errors do not include the path.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, UnwrapPathError(err)
	}
	data, err := ReadAll(file, limit)
	return data, UnwrapPathError(err)
}

// UnwrapPathError strips the system call and path from a file error.
func UnwrapPathError(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

type limitReader struct {
	source           io.Reader
	remaining, limit int64
	sizeErr          error
}

func (l *limitReader) Read(p []byte) (int, error) {
	if l.sizeErr != nil {
		return 0, l.sizeErr
	}
	n, err := l.source.Read(p)
	if l.remaining -= int64(n); l.remaining < 0 {
		return 0, TooLargeError{l.limit}
	}
	return n, err
}
