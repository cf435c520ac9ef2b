package input

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"ecsaudit/internal/repository"
)

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == Stdin || err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// makeAbsolute normalises path for comparison.
func makeAbsolute(path string) string {
	absolutePath, _ := filepath.Abs(path) // without a working directory, no relative path can be read either
	return absolutePath
}

// resolvePath returns path if it is absolute, or else joins it to dir.
func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, filepath.FromSlash(path))
}

// resolveLinks returns the absolute path without symbolic links, or only the absolute path if it does not exist.
func resolveLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(makeAbsolute(path)); err == nil {
		return resolved
	}
	return makeAbsolute(path)
}

// containsPath reports whether path is dir or lies below it.
func containsPath(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// matchPathStyle makes path relative if dir is relative, so that one directory has one name.
func matchPathStyle(dir, path string) string {
	if relative, err := filepath.Rel(makeAbsolute("."), path); err == nil && !filepath.IsAbs(dir) {
		return relative
	}
	return filepath.Clean(path)
}

// isTopLevelDirectory reports whether dir is the home directory, its parent or the file system root, which contain many projects.
func isTopLevelDirectory(dir string) bool {
	homeDir, _ := os.UserHomeDir()
	return dir == homeDir || dir == filepath.Dir(homeDir) || dir == string(filepath.Separator)
}

// findReadBoundary returns the directory that the HCL in dir may read from: its repository or, without one, the working directory if that contains dir.
func findReadBoundary(dir string) string {
	if repository := repository.FindRoot(dir); repository != "" {
		return repository
	}
	working, _ := os.Getwd() // without one, Rel fails
	if inside, err := filepath.Rel(working, makeAbsolute(dir)); err == nil && filepath.IsLocal(inside) && !isTopLevelDirectory(working) {
		return working
	}
	return dir
}

func getDataDir(dir string) string {
	return resolvePath(dir, cmp.Or(strings.TrimSpace(os.Getenv("TF_DATA_DIR")), ".terraform"))
}
