package policy

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/scanner/model"
)

// findReferences returns the facts that supply the fields which the rule refers to, and the paths of the leaf fields that it reads.
func (r *rule) findReferences(compiler *ast.Compiler) (facts []model.Fact, paths []string) {
	for field := range findReachedFields(compiler, r.module) {
		facts = append(facts, field.Facts...)
		if len(field.Children) == 0 {
			paths = append(paths, field.Path)
		}
	}
	slices.Sort(facts)
	slices.Sort(paths)
	return slices.Compact(facts), paths
}

// filterUndeclared returns the elements of facts that the rule's METADATA does not list.
func (r *rule) filterUndeclared(facts []model.Fact) []model.Fact {
	namedItems := slices.Concat(r.Needs, r.Uses, r.Reads, r.Optional)
	return slices.DeleteFunc(facts, func(fact model.Fact) bool { return slices.Contains(namedItems, fact) })
}

// inferFacts adds to `uses` each fact that a user's rule refers to and does not name. Otherwise the fact
// would not be fetched, and the rule would pass for lack of it.
func (r *rule) inferFacts(compiler *ast.Compiler) {
	facts, paths := r.findReferences(compiler)
	r.Uses, r.Fields = append(r.Uses, r.filterUndeclared(facts)...), paths
}
