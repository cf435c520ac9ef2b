package hcl

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// ListCalledDirectories returns the directories that the module in dir calls by local paths.
func (testCase *Cache) ListCalledDirectories(dir string) (dirs []string) {
	if caller := testCase.loadModule(dir); caller.err == nil {
		for _, call := range caller.module.Calls {
			if address, isLocal := parseCallSource(call); isLocal {
				dirs = append(dirs, filepath.Join(dir, filepath.FromSlash(address)))
			}
		}
	}
	return dirs
}

// MayDeclareECS returns false only if every module of the configuration is readable and none declares an ECS resource.
func MayDeclareECS(options Options) bool {
	tree, err := Open(options)
	if err != nil {
		return true
	}
	mayDeclare := false
	tree.walkModules(tree.root, func(next *moduleNode) { mayDeclare = mayDeclare || next.err != nil || declaresECS(next.module) })
	return mayDeclare
}

func declaresECS(module *syntax.Module) bool {
	for address, block := range module.Resources {
		resourceType, _, _ := strings.Cut(address, ".")
		if strings.HasPrefix(resourceType, "aws_ecs_") || strings.HasPrefix(resourceType, "awscc_ecs_") {
			return true
		}
		if kind := resource.FindWorkloadKind(resourceType); kind != nil {
			requiredMember, _, _ := strings.Cut(optional.Value(kind.Mapping).RequiredPath, ".")
			if requiredMember == "" || slices.Contains(block.MemberNames(), requiredMember) {
				return true
			}
		}
	}
	return false
}

// HasFiles reports whether dir contains a configuration file.
func (testCase *Cache) HasFiles(dir string) bool { return len(testCase.listDirectory(dir).names) > 0 }

// NeedsTofu reports whether the module in dir uses a feature that only OpenTofu has.
func (testCase *Cache) NeedsTofu(dir string) bool {
	return slices.ContainsFunc(testCase.listDirectory(dir).names, func(name string) bool { return strings.Contains(name, ".tofu") }) ||
		os.Getenv("TF_ENCRYPTION") != "" || testCase.Settings(dir).HasEncryption
}

// Settings returns the settings of the module in dir. Files that do not parse are skipped, so that the backend is still found.
func (testCase *Cache) Settings(dir string) syntax.Settings {
	if result := testCase.loadModule(dir); result.err == nil {
		return result.module.Settings
	}
	return testCase.settings.loadOrCompute(dir, func() syntax.Settings {
		validNames := slices.DeleteFunc(slices.Clone(testCase.listDirectory(dir).names), func(name string) bool {
			return parseModule(dir, []string{name}, newFileReader(dir)).err != nil
		})
		if rest := parseModule(dir, validNames, newFileReader(dir)); rest.err == nil {
			return rest.module.Settings
		}
		return syntax.Settings{}
	})
}

// ParseError returns the syntax error of the module in dir, or nil.
func (testCase *Cache) ParseError(dir string) error {
	if invalidSource, ok := errors.AsType[resource.InvalidSourceError](testCase.loadModule(dir).err); ok {
		return invalidSource
	}
	return nil
}
