package pulumi

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"strings"

	"ecsaudit/scanner/internal/resource"
)

// evaluator implements resource.Evaluator with what an export records about the program: the ignored
// properties and the source position of each resource. An export has no expressions or comments.
type evaluator map[*resource.Object]*declaration

func (instance evaluator) FindDeclaration(object *resource.Object) (resource.Declaration, error) {
	return cmp.Or(instance[cmp.Or(object.Original, object)], &declaration{}), nil
}

func (evaluator) SetReferences(*resource.References)    {}
func (evaluator) SetContext(context.Context)            {}
func (evaluator) HasExpressions() bool                  { return false }
func (evaluator) Waivers() []*resource.Waiver           { return nil }
func (evaluator) ReadWaivers(string) []*resource.Waiver { return nil }
func (evaluator) LazyParseError() error                 { return nil }

// declaration implements resource.Declaration. Every attribute is located at the resource's constructor call.
type declaration struct {
	ignores  []string
	position resource.Position
}

func (decoder *declaration) Ignores() []string                           { return decoder.ignores }
func (decoder *declaration) Locate(_, _ string) resource.Position        { return decoder.position }
func (decoder *declaration) LocateInBlock(_, _ string) resource.Position { return decoder.position }
func (*declaration) Waivers() []*resource.Waiver                         { return nil }
func (*declaration) Expressions() resource.Expressions                   { return nil }

func newDeclaration(ignoreChanges []string, sourcePosition string) *declaration {
	result := &declaration{}
	for _, path := range ignoreChanges {
		var names []string
		for part := range strings.SplitSeq(path, ".") {
			name, _, _ := strings.Cut(part, "[")
			names = append(names, convertPropertyName(name))
		}
		result.ignores = append(result.ignores, strings.Join(names, "."))
	}
	if position, err := url.Parse(sourcePosition); err == nil && position.Scheme == "project" {
		line, _, _ := strings.Cut(position.Fragment, ",")
		if file := strings.TrimPrefix(position.Path, "/"); filepath.IsLocal(file) {
			result.position = resource.Position{File: file, Line: max(1, resource.Scalar(line).Int()), InProject: true}
		}
	}
	return result
}
