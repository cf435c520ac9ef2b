// Package repository locates the Git repository that contains a path.
package repository

import (
	"os"
	"path/filepath"
)

// FindRoot returns the root of the Git repository that holds path, or "".
func FindRoot(path string) string {
	dir, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}
