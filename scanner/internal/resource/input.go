package resource

import "fmt"

// Input is one document that has been read, such as a state or a plan, with the Evaluator of its source code.
type Input struct {
	Name string
	// Root is the directory of the root module or Terragrunt unit through which the input was opened, or "".
	Root string
	// File is the fallback location of findings. It is empty if the input is not a file.
	File string
	// Dir is the directory of the source code.
	Dir   string
	Stack *Stack
	// Evaluator is nil if the input has no information about its declarations.
	Evaluator Evaluator
	// NoSourceReason is the reason to report if CanEvaluate returns false.
	NoSourceReason string
	// Problem is the error message if source code that the user specified is partly or wholly unusable.
	Problem string
	// NotInstalled lists the missing remote modules of source code that the user specified.
	NotInstalled []NotInstalledError
}

// DescribesChange reports whether the input has actions that are not applied yet, as opposed to current values only.
func (i *Input) DescribesChange() bool { return i.Stack.DescribesChange }

// CanEvaluate reports whether the source code is available, so that unknown values resolve to references.
func (i *Input) CanEvaluate() bool { return i.Evaluator != nil && i.Evaluator.HasExpressions() }

// ModuleTree returns nil unless the Evaluator implements ModuleTree.
func (i *Input) ModuleTree() ModuleTree {
	tree, _ := i.Evaluator.(ModuleTree)
	return tree
}

// InvalidSourceError wraps the error of source code that exists but cannot be parsed or validated.
type InvalidSourceError struct{ Err error }

func (e InvalidSourceError) Error() string { return e.Err.Error() }

// NotInstalledError identifies a remote module that has not been downloaded.
type NotInstalledError struct {
	// Key is the path of the module call. It is empty for the module of a Terragrunt unit.
	Key string
	// Command installs the module when it is run in Dir.
	Command, Dir string
}

func (e NotInstalledError) Error() string {
	module := fmt.Sprintf("module %q", e.Key)
	if e.Key == "" {
		module = "the module that terraform.source names"
	}
	return fmt.Sprintf("%s is not installed; run `%s` in %s", module, e.Command, e.Dir)
}
