package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ecsaudit/internal/text"
)

func (o *Opener) expandGlob(ctx context.Context, spec Spec) (targets []openTarget) {
	pattern := filepath.ToSlash(filepath.Clean(spec.Path))
	matches, err := matchGlob(filepath.Clean(spec.Path), doublestar.WithFailOnIOErrors())
	if errors.Is(err, doublestar.ErrBadPattern) {
		return []openTarget{{Spec: spec, err: errors.New("there is no such file, and it is not a valid glob; close each [ and {")}}
	}
	if errors.Is(err, fs.ErrPermission) {
		targets = append(targets, openTarget{Spec: spec, err: fmt.Errorf("a directory that it covers cannot be listed: %w", err)})
	}
	if err != nil {
		matches, _ = matchGlob(filepath.Clean(spec.Path)) // without the option, only a bad pattern is an error
	}
	isExcluded := func(match string) bool {
		return slices.ContainsFunc(strings.Split(filepath.ToSlash(match), "/"), func(name string) bool {
			return slices.Contains(excludedDirectories, name) && name != workspacesDir && !strings.Contains(pattern, name)
		})
	}
	for _, link := range slices.DeleteFunc(findUnfollowedLinks(pattern), isExcluded) {
		targets = append(targets, openTarget{Path: link, err: errUnfollowedLink})
	}
	slices.Sort(matches)
	var dirs []string
	for _, match := range matches {
		if isExcluded(match) {
			continue
		}
		// A final * or ** selects root modules, and not their individual files.
		inModule := path.Base(pattern) == "**" || path.Base(pattern) == "*" && (o.hcl.HasFiles(filepath.Dir(match)) || isUnit(filepath.Dir(match)))
		switch {
		case isDir(match) && !strings.Contains(match, workspacesDir):
			dirs = append(dirs, match)
		case isDir(match) || inModule || isLockOrBackup(match):
		default:
			targets = append(targets, newMatchedFile(Spec{match, spec.Source, spec.VarFiles}))
		}
	}
	if len(dirs) > 0 {
		targets = append(targets, o.searchTargets(ctx, spec, dirs)...)
	}
	if len(targets) == 0 {
		return []openTarget{{Spec: spec, err: errNoMatch}}
	}
	return targets
}

// newMatchedFile returns the target for a file that a glob matched. It is opened only if it is regular and may be an input.
func newMatchedFile(spec Spec) openTarget {
	file := openTarget{Spec: spec, matched: true}
	if info, err := os.Stat(spec.Path); err != nil {
		file.err = text.UnwrapPathError(err)
	} else if !info.Mode().IsRegular() || !mayBeState(filepath.ToSlash(spec.Path), info.Size()) {
		file.err = errOtherFormat
	}
	return file
}

// matchGlob treats the existing leading directories of pattern as literal names, even if they contain metacharacters.
func matchGlob(pattern string, options ...doublestar.GlobOption) ([]string, error) {
	base, rest := filepath.Dir(pattern), filepath.Base(pattern)
	for !isDir(base) && base != filepath.Dir(base) {
		base, rest = filepath.Dir(base), filepath.Base(base)+"/"+rest
	}
	if strings.Contains(rest, "**") { // a symbolic link could make it loop
		options = append(options, doublestar.WithNoFollow())
	}
	matches, err := doublestar.Glob(os.DirFS(base), rest, options...)
	for i, match := range matches {
		matches[i] = filepath.Join(base, filepath.FromSlash(match))
	}
	return matches, err
}

var errUnfollowedLink = SkippedPathError{"** does not follow a symbolic link", "add a pattern that names the link"}

// findUnfollowedLinks returns the symbolic links to directories that the ** of pattern reaches, and below which the rest of pattern matches.
func findUnfollowedLinks(pattern string) []string {
	prefix, suffix, hasSuffix := strings.Cut(pattern, "**/")
	if !hasSuffix { // a final ** matches the link itself, which is then searched
		return nil
	}
	entries, _ := matchGlob(filepath.FromSlash(prefix + "**/*")) // the caller reports errors for the same directories
	return slices.DeleteFunc(entries, func(entry string) bool {
		if info, err := os.Lstat(entry); err != nil || info.Mode()&fs.ModeSymlink == 0 || !isDir(entry) {
			return true
		}
		matches, _ := doublestar.Glob(os.DirFS(entry), "**/"+suffix, doublestar.WithNoFollow())
		return len(matches) == 0
	})
}

var errNoMatch = errors.New("it matches no state, plan, root module or Terragrunt unit")
