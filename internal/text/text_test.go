package text

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadFile_RejectsOversizedFileWithoutReading(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("0123456789"), 0o600); err != nil {
		t.Fatal(err)
	}
	if content, err := ReadFile(path, 10); string(content) != "0123456789" || err != nil {
		t.Errorf("a file at the limit gives %q, %v", content, err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // it was only read
	_, err = io.ReadAll(NewReader(file, 9))
	if offset, _ := file.Seek(0, io.SeekCurrent); offset != 0 || !errors.Is(err, TooLargeError{9}) {
		t.Errorf("%d bytes were read, and the error is %v", offset, err)
	}
}

func TestNewReader_RejectsOversizedStream(t *testing.T) {
	if _, err := io.ReadAll(NewReader(strings.NewReader("0123456789"), 9)); !errors.Is(err, TooLargeError{9}) {
		t.Errorf("the error is %v", err)
	}
}
