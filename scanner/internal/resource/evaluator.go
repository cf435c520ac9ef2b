package resource

import (
	"context"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/taskdef"
)

// Evaluator gives access to the source code of one input, or to what the input records about it. It is not safe for
// concurrent use. The stages after package input depend on this interface, and on no source language.
type Evaluator interface {
	// SetReferences must precede evaluation. All inputs of a scan share references.
	SetReferences(references *References)
	// SetContext replaces the context with which the input was opened. After ctx ends, every value is unknown.
	SetContext(ctx context.Context)
	// FindDeclaration returns the block that declares object. The error is an InvalidSourceError if that block is invalid.
	FindDeclaration(object *Object) (Declaration, error)
	// HasExpressions reports whether the declarations can be evaluated.
	HasExpressions() bool
	// Waivers lists the inline waivers in the user's files that have been loaded.
	Waivers() []*Waiver
	// ReadWaivers lists the inline waivers in file, which a Position of this Evaluator names.
	ReadWaivers(file string) []*Waiver
	// LazyParseError returns the first error in source code that was parsed on demand.
	LazyParseError() error
}

// Declaration is the block of source code that declares an Object.
type Declaration interface {
	// Ignores lists the attributes whose changes are ignored, as dotted names without indexes, or "all".
	Ignores() []string
	// Locate returns the line nearest to the attribute at path, within container if that is not empty, or the zero Position.
	Locate(path, container string) Position
	// LocateInBlock is like Locate, but does not follow a value out of the block.
	LocateInBlock(path, container string) Position
	// Waivers lists the inline waivers that apply to the block.
	Waivers() []*Waiver
	// Expressions returns nil unless Evaluator.HasExpressions is true.
	Expressions() Expressions
}

// Expressions evaluates the arguments of a Declaration. Unknown parts are placeholders, which References resolves.
type Expressions interface {
	// After returns the named attributes, or all attributes, with their values after the apply. Known values come from
	// the input, and the others from the source code. Sensitive values are not redacted.
	After(names ...string) Attributes
	// ConfiguredAttributes evaluates the named arguments from the source code alone. Sensitive values are placeholders.
	ConfiguredAttributes(names ...string) Attributes
	// Argument evaluates one argument. A dotted name selects an argument of a single nested block.
	Argument(name string) Value
}

// KeyFinder is an optional interface of Expressions, for a tool that silently drops unrecognised container keys.
type KeyFinder interface {
	// HasOnlyKnownKeys reports whether the syntax alone shows that the JSON in argument has no key outside keys.
	HasOnlyKnownKeys(argument string, keys taskdef.Keys) bool
	// FindKey records the line of the key at path for Declaration.Locate, and reports whether it is in a downloaded module.
	FindKey(argument, path, container string) (downloaded bool)
}

// ListenerFinder is an optional interface of the Expressions of a target group.
type ListenerFinder interface {
	// HasForwardingListener reports whether a declared listener can forward to the target group, or nil if that is unknown.
	HasForwardingListener() *bool
}

// ModuleTree is an optional interface of Evaluator, for source code that consists of Terraform modules.
type ModuleTree interface {
	// ReferenceGraph returns the references of the root module.
	ReferenceGraph() ReferenceGraph
	// ListCreateBeforeDestroy lists the configuration addresses that set create_before_destroy.
	// complete is false if a module cannot be read.
	ListCreateBeforeDestroy() (addresses []string, complete bool)
	// LocateRootCall returns the position of the module call with which address begins, or the zero Position.
	LocateRootCall(address string) Position
	// FindExpression returns a reference that is valid in module and whose value satisfies matches, or "".
	// It searches the variables of module, and the outputs of the call that leads to sourceModule.
	FindExpression(module, sourceModule string, matches func(value string) bool) string
}

// Position is a line of a file.
type Position struct {
	// File is absolute, or relative to the working directory.
	File string
	Line int
	// InProject is true if File is instead relative to a project directory, which may differ from Input.Dir.
	InProject bool
	// IsUniqueKey is true if Line has the only occurrence of the key.
	IsUniqueKey bool
	// IsLiteral is true if Line has the complete value as a literal.
	IsLiteral bool
	// ProvenanceChain lists the lines through which the value flows from Line to the resource.
	ProvenanceChain []Position
}

// Value is an evaluated argument.
type Value struct {
	// Text may contain placeholders. It is empty if the argument is null or unset.
	Text    string
	Origins []Origin
	// Uncertain is true if Origins includes those of a conditional branch that may not be taken.
	Uncertain bool
	// UnavailableReason describes the first expression that could not be evaluated.
	UnavailableReason string
}

// IsKnown reports whether Text has no placeholder.
func (v Value) IsKnown() bool { return !unknown.HasPlaceholder(v.Text) }

// Origin is an attribute from which a value is derived. Unlike a Reference, it is tracked for known values too,
// and through functions such as max, so that the source of a service's revision can be traced.
type Origin struct {
	Object    *Object
	Attribute string
	// AnyInstance is true if the instance key is unknown, so that Object represents all instances of its block.
	AnyInstance bool
}

// Waiver is a `# ecsaudit:ignore RULE reason` comment, directly above a block or inside it.
type Waiver struct {
	Rule   string
	Reason string
	File   string
	Line   int
	// First and Last are the line range of the container that encloses or follows the comment, or zero.
	First, Last int
	// Target is the line to which the comment applies: Line for a trailing comment, or else the next line of code.
	Target int
}
