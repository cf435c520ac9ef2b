package hcl

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// Cache lists each directory and parses each module once for all inputs. The zero value is usable, and it is safe for
// concurrent use. Callers must not modify its results.
type Cache struct {
	listings     onceMap[moduleFiles]
	modules      onceMap[loadResult]
	settings     onceMap[syntax.Settings]
	manifests    onceMap[[]InstalledModule]
	varFiles     onceMap[syntax.VarFile]
	varFilePaths onceMap[varFilePaths]
}

// onceMap computes the value of each key once.
type onceMap[V any] struct{ getters sync.Map }

func (m *onceMap[V]) loadOrCompute(key string, compute func() V) V {
	getter, _ := m.getters.LoadOrStore(key, sync.OnceValue(compute))
	return getter.(func() V)()
}

// moduleFiles holds the configuration files of a directory, in merge order.
type moduleFiles struct {
	names []string
	err   error
}

func (testCase *Cache) listDirectory(dir string) moduleFiles {
	return testCase.listings.loadOrCompute(dir, func() moduleFiles {
		entries, err := os.ReadDir(dir)
		var names []string
		for _, entry := range entries {
			if !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
		return moduleFiles{syntax.SelectFiles(names), err}
	})
}

// loadResult is a module, or the error from loading it.
type loadResult struct {
	module *syntax.Module
	err    error
}

// loadModule parses the configuration files in dir.
func (testCase *Cache) loadModule(dir string) loadResult {
	return testCase.modules.loadOrCompute(dir, func() loadResult {
		files := testCase.listDirectory(dir)
		if files.err != nil {
			return loadResult{err: fmt.Errorf("%s cannot be read: %w", dir, text.UnwrapPathError(files.err))}
		}
		return parseModule(dir, files.names, newFileReader(dir))
	})
}

func newFileReader(dir string) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		content, err := text.ReadFile(filepath.Join(dir, name), syntax.GetSizeLimit(name))
		if err != nil {
			err = fmt.Errorf("%s cannot be read: %w", filepath.Join(dir, name), err)
		}
		return content, err
	}
}

// loadArchivedModule parses a saved plan's copy of dir. The cache key includes the contents, which may differ between plans.
func (testCase *Cache) loadArchivedModule(dir string, files map[string][]byte) loadResult {
	names, key := syntax.SelectFiles(listSortedKeys(files)), dir+"\x00"
	for _, name := range names {
		key += fmt.Sprintf("%q%x", name, sha256.Sum256(files[name]))
	}
	return testCase.modules.loadOrCompute(key, func() loadResult {
		return parseModule(dir, names, func(name string) ([]byte, error) { return files[name], nil })
	})
}

func parseModule(dir string, names []string, stack func(name string) ([]byte, error)) loadResult {
	if len(names) == 0 {
		return loadResult{err: fmt.Errorf("%s %w", dir, ErrNoFiles)}
	}
	module, err := syntax.Load(dir, names, stack)
	if err != nil {
		return loadResult{err: resource.InvalidSourceError{Err: err}}
	}
	return loadResult{module: module}
}
