package hcl

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
)

// readFile reads the path argument of `file` and `templatefile`. The HCL is untrusted, so it rejects paths outside
// options.Boundary, including through symbolic links, and paths in .git, where CI stores its token.
func (t *Tree) readFile(name string) ([]byte, error) {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.options.Dir, path)
	}
	relativePath, err := resolveRelativePath(t.options.Boundary, path)
	if err != nil {
		return nil, fmt.Errorf("the file %s cannot be read: %w", name, text.UnwrapPathError(err))
	}
	inGit := slices.ContainsFunc(strings.Split(relativePath, string(filepath.Separator)), func(part string) bool {
		return strings.EqualFold(part, ".git")
	})
	if !filepath.IsLocal(relativePath) || inGit {
		return nil, fmt.Errorf("the file %s is outside the repository", name)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.OpenInRoot(t.options.Boundary, relativePath)
	if err == nil {
		var content []byte
		if content, err = text.ReadAll(file, syntax.MaxFileBytes); err == nil {
			return content, nil
		}
	}
	return nil, fmt.Errorf("the file %s cannot be read: %w", name, text.UnwrapPathError(err))
}

// resolveRelativePath returns path relative to dir, with the symbolic links of both resolved.
func resolveRelativePath(dir, path string) (string, error) {
	resolved := [2]string{dir, path}
	for i := range resolved {
		absolute, err := filepath.Abs(resolved[i])
		if err != nil {
			return "", err
		}
		if resolved[i], err = filepath.EvalSymlinks(absolute); err != nil {
			return "", err
		}
	}
	return filepath.Rel(resolved[0], resolved[1])
}
