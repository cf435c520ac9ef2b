// Package hcltest builds the fixtures for the tests of package hcl and its subpackages.
package hcltest

import (
	"encoding/json/jsontext"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/scanner/internal/resource"
)

// Files maps relative paths to contents. A content of the form "-> TARGET" is a symbolic link.
type Files = map[string]string

// WriteModule writes files to a directory in a new repository, and returns that directory. The repository is its parent.
func WriteModule(t testing.TB, files Files) (directory string) {
	t.Helper()
	directory = filepath.Join(t.TempDir(), "repository", "infra")
	for name, content := range files {
		path := filepath.Join(directory, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return directory
}

// NewObject returns the object at address in module, with JSON attributes.
func NewObject(module, address, attributes string, unknownPaths ...string) *resource.Object {
	managedAddress, isDataSource := strings.CutPrefix(address, "data.")
	block, key, hasKey := strings.Cut(managedAddress, "[")
	resourceType, name, _ := strings.Cut(block, ".")
	object := &resource.Object{
		Address: resource.FormatBlockAddress(module, address), Module: module, IsDataSource: isDataSource, Type: resourceType, Name: name,
		Attributes: jsontext.Value(attributes), Unknown: unknownPaths,
	}
	if text, isQuoted := strings.CutPrefix(key, `"`); isQuoted {
		object.Key = resource.Key{Kind: resource.NameKey, Text: strings.TrimSuffix(text, `"]`)}
	} else if hasKey {
		object.Key = resource.Key{Kind: resource.IndexKey, Text: strings.TrimSuffix(key, "]")}
	}
	return object
}

// NewStack returns a state that contains objects.
func NewStack(objects ...*resource.Object) *resource.Stack {
	stack := &resource.Stack{Objects: map[string][]*resource.Object{}}
	for _, object := range objects {
		address := resource.FormatBlockAddress(object.Module, object.LocalAddress())
		stack.Objects[address] = append(stack.Objects[address], object)
		if object.Type == "aws_ecr_repository" {
			resource.Repositories.Set(stack, append(resource.Repositories.List(stack), &resource.Resource[resource.Repository]{Object: object}))
		}
	}
	return stack
}
