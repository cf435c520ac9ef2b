//go:build unix

package output

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// openStream returns a duplicate of the open descriptor that path refers to, or nil if there is none. Replacing or reopening the file behind a
// descriptor would lose its content.
func openStream(path string) (*os.File, error) {
	descriptor, ok := findDescriptor(path)
	if !ok {
		return nil, nil
	}
	duplicate, err := syscall.Dup(descriptor)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), path), nil
}

func findDescriptor(path string) (int, bool) {
	if slices.Contains([]string{"/dev/fd", "/proc/self/fd"}, filepath.Dir(path)) {
		descriptor, err := strconv.Atoi(filepath.Base(path))
		return descriptor, err == nil
	}
	target, err := os.Stat(path)
	if err != nil {
		return 0, false
	}
	// This matches /dev/stdout, a link to it, and the file that standard output is redirected to.
	for i, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(target, info) {
			return i + 1, true
		}
	}
	return 0, false
}
