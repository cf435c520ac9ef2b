package config

import (
	"fmt"
	"os"
	"path/filepath"
)

// findFile returns the nearest configuration file, relative to the working directory, or "".
func findFile() (string, error) {
	for _, dir := range listSearchDirectories() {
		long, short := filepath.Join(dir, DefaultPath), filepath.Join(dir, shortExtensionPath)
		switch {
		case pathExists(long) && pathExists(short):
			return "", fmt.Errorf("both %s and %s exist; remove one, or choose with --config", long, short)
		case pathExists(long):
			return long, nil
		case pathExists(short):
			return short, nil
		}
	}
	return "", nil
}

// listSearchDirectories returns the directories from the working directory up to the repository root. Outside a repository it returns only the working
// directory, because a file in a parent may belong to another project.
func listSearchDirectories() []string {
	var dirs []string
	var previous os.FileInfo
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		info, err := os.Stat(dir)
		if err != nil || os.SameFile(info, previous) {
			return []string{"."}
		}
		dirs, previous = append(dirs, dir), info
		if pathExists(filepath.Join(dir, ".git")) {
			return dirs
		}
	}
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
