package locate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/syntax"
	"ecsaudit/scanner/internal/resource"
)

// keyOccurrence is one line that contains the key.
type keyOccurrence struct {
	resource.Position
	isDownloaded bool
	// enclosingNames holds the keys and the `name` values of the enclosing objects.
	enclosingNames []string
}

// FindKey searches the sources of argument for the last key of path, and reports whether it occurs in a downloaded module.
// Otherwise it records the best match for container, which Locate then returns for argument + "." + path.
func (b *Block) FindKey(argument, path, container string) (downloaded bool) {
	names := strings.Split(path, ".")
	key := names[len(names)-1]
	search := keySearch{key: key, textPattern: regexp.MustCompile(`(?m)(?:"|^[ \t-]*)` + regexp.QuoteMeta(key) + `"?[ \t]*:`), locator: b.locator, resource: b.scope}
	b.locator.Evaluator.Run(func() {
		depgraph.Walk(b.locator.Graph.FindNode(b.object.ConfigAddress()).SelectArguments(argument), search.visitNode)
	})
	occurrences := search.occurrences
	if slices.ContainsFunc(occurrences, func(occurrence keyOccurrence) bool { return occurrence.isDownloaded }) {
		return true
	}
	for _, hint := range append(names[:len(names)-1], b.scope.key.Text, b.scope.module.Key.Text, container) {
		if matching := slices.DeleteFunc(slices.Clone(occurrences), func(occurrence keyOccurrence) bool { return !slices.Contains(occurrence.enclosingNames, hint) }); len(matching) > 0 {
			occurrences = matching
		}
	}
	if len(occurrences) > 0 {
		if b.keyPositions == nil {
			b.keyPositions = map[[2]string]resource.Position{}
		}
		occurrences[0].IsUniqueKey = len(search.occurrences) == 1
		b.keyPositions[[2]string{argument + "." + path, container}] = occurrences[0].Position
	}
	return false
}

// keySearch follows references without evaluating them, so it may find too many occurrences.
type keySearch struct {
	locator *Locator
	key     string
	// textPattern matches key in JSON or YAML text.
	textPattern *regexp.Regexp
	// resource is the scope of the block in which the search starts.
	resource    blockScope
	occurrences []keyOccurrence
}

// visitNode searches the expression of node, and returns the nodes from which a container may be computed.
func (s *keySearch) visitNode(node depgraph.Node) []depgraph.Node {
	switch node.Kind {
	case depgraph.Argument, depgraph.Local:
		scope := s.findScope(node)
		if attribute := scope.module.Syntax.FindArgument(node.Name, node.Argument); attribute != nil {
			if native, ok := attribute.Expr.(hclsyntax.Expression); ok {
				_ = hclsyntax.Walk(native, &keyWalker{keySearch: s, scope: scope})
			}
		}
	case depgraph.Variable: // a key in the type constraint belongs to the module
		if call := s.findModule(node.Module).Call; call == nil || call.Attribute(strings.TrimPrefix(node.Name, "var.")) == nil {
			return node.SelectArguments("default", "type")
		}
		return append(node.ListSources(), node.SelectArguments("type")...)
	case depgraph.DataSource:
		return node.SelectArguments("template", "vars")
	default:
		if node.Kind == depgraph.Resource && node.Type() == "terraform_data" {
			return node.SelectArguments("input")
		}
	}
	return node.ListSources()
}

// findModule returns the instance of module that contains s.resource, or else an instance without a key.
func (s *keySearch) findModule(module *depgraph.Module) *Module {
	if module.Parent == nil {
		return s.locator.Root
	}
	parent := s.findModule(module.Parent)
	for ancestor := s.resource.module; ancestor.Parent != nil; ancestor = ancestor.Parent {
		if ancestor.Parent == parent && ancestor.Call == parent.Syntax.Calls[module.CallName] {
			return ancestor
		}
	}
	return parent.FindChild(resource.ModuleStep{Name: module.CallName})
}

// findScope returns the scope of node. It has an instance key only in s.resource and in the calls that lead to it.
func (s *keySearch) findScope(node depgraph.Node) blockScope {
	module := s.findModule(node.Module)
	if module == s.resource.module && node.Name == s.resource.name {
		return s.resource
	}
	if callName, isCall := strings.CutPrefix(node.Name, "module."); isCall {
		return s.findModule(node.Module.Child(callName)).callScope()
	}
	return blockScope{module: module}
}

// keyWalker searches one expression.
type keyWalker struct {
	*keySearch
	scope   blockScope
	objects []*hclsyntax.ObjectConsExpr
}

// Enter implements hclsyntax.Walker.
func (w *keyWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch node := node.(type) {
	case *hclsyntax.ObjectConsExpr:
		w.objects = append(w.objects, node)
		for _, item := range node.Items {
			if sourceRange := item.KeyExpr.Range(); syntax.GetLiteralString(item.KeyExpr) == w.key {
				w.addOccurrence(sourceRange.Filename, sourceRange.Start.Line, w.listEnclosingNames(sourceRange))
			}
		}
	case *hclsyntax.LiteralValueExpr:
		if sourceRange := node.Range(); node.Val.Type() == cty.String {
			w.searchText(node.Val.AsString(), sourceRange.Filename, func(lines int) int { return min(sourceRange.Start.Line+lines, sourceRange.End.Line) })
		}
	case *hclsyntax.FunctionCallExpr:
		if (node.Name == "file" || node.Name == "templatefile") && len(node.Args) > 0 {
			w.searchFile(node.Args[0])
		}
	}
	return nil
}

// Exit implements hclsyntax.Walker.
func (w *keyWalker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if _, ok := node.(*hclsyntax.ObjectConsExpr); ok {
		w.objects = w.objects[:len(w.objects)-1]
	}
	return nil
}

func (w *keyWalker) listEnclosingNames(key hcl.Range) (names []string) {
	for _, object := range w.objects {
		for _, item := range object.Items {
			switch name := syntax.GetLiteralString(item.KeyExpr); {
			case item.ValueExpr.Range().Overlaps(key):
				names = append(names, name)
			case name == "name":
				names = append(names, syntax.GetLiteralString(item.ValueExpr))
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (w *keyWalker) searchFile(path hcl.Expression) {
	locator := w.locator
	name, ok := eval.AsString(locator.Evaluator.Evaluate(path, w.scope))
	if !ok || unknown.HasPlaceholder(name) {
		return
	}
	content, _ := locator.Evaluator.ReadFile(name) // an unreadable file has no occurrence
	if name = filepath.FromSlash(name); !filepath.IsAbs(name) {
		name = filepath.Join(locator.Root.Directory, name)
	}
	w.searchText(string(content), name, func(lines int) int { return 1 + lines })
}

// searchText searches JSON or YAML text. getLine maps a line offset in text to a line of file.
func (w *keyWalker) searchText(text, file string, getLine func(lines int) int) {
	if !strings.Contains(text, w.key) {
		return
	}
	const maxMatches = 10
	for _, match := range w.textPattern.FindAllStringIndex(text, maxMatches) {
		w.addOccurrence(file, getLine(strings.Count(text[:match[0]], "\n")), nil)
	}
}

func (w *keyWalker) addOccurrence(file string, line int, enclosingNames []string) {
	module := w.scope.module
	// A downloaded module may be passed the path of the user's template.
	relativePath, err := filepath.Rel(module.Directory, file)
	occurrence := keyOccurrence{resource.Position{File: file, Line: line}, module.IsDownloaded && err == nil && filepath.IsLocal(relativePath), enclosingNames}
	if !slices.ContainsFunc(w.occurrences, func(other keyOccurrence) bool { return other.File == file && other.Line == line }) {
		w.occurrences = append(w.occurrences, occurrence)
	}
}
