// Package output writes files atomically, and shares the terminal between the progress line and prompts.
package output

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"ecsaudit/internal/text"
)

// CheckWritable returns an error if path cannot be written, or is the same file as one of protectedPaths.
func CheckWritable(path string, protectedPaths ...string) error {
	target, err := os.Stat(path)
	if err != nil {
		if dir, err := os.Stat(filepath.Dir(path)); err != nil || !dir.IsDir() {
			return fmt.Errorf("cannot write %s: its directory does not exist", path)
		}
		return nil
	}
	if target.IsDir() {
		return fmt.Errorf("cannot write %s: it is a directory", path)
	}
	for _, other := range protectedPaths {
		if protectedInfo, err := os.Stat(other); err == nil && target.Mode().IsRegular() && os.SameFile(target, protectedInfo) {
			return fmt.Errorf("writing %s would overwrite what this scan reads; choose another name", path)
		}
	}
	return nil
}

// WriteFile atomically replaces the file at path. If path is an open stream, such as /dev/stdout, it appends.
func WriteFile(path string, content []byte) error {
	if err := replaceFile(path, content); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, text.UnwrapPathError(err))
	}
	return nil
}

func replaceFile(path string, content []byte) error {
	stream, err := openStream(path)
	if err != nil {
		return err
	}
	if stream != nil {
		return writeAndClose(stream, content)
	}
	existing, err := os.Stat(path)
	if err != nil {
		if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
			return err
		}
		return os.Chmod(path, 0o644) // a temporary file is private, and CI steps run as different users
	}
	target, err := filepath.EvalSymlinks(path)
	if err == nil && existing.Mode().IsRegular() {
		return atomic.WriteFile(target, bytes.NewReader(content))
	}
	// A device or a pipe cannot be replaced.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return writeAndClose(file, content)
}

func writeAndClose(file *os.File, content []byte) error {
	_, err := file.Write(content)
	return errors.Join(err, file.Close())
}
