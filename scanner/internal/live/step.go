// Package live loads from AWS what the rules need, adds it to documents, and stores it as a snapshot.
//
// This package has the Loader, the result cache and the snapshot format. Each subpackage declares the loaders of one
// AWS service. The IAM policy, the permitted calls and their rate limits, the snapshot's sections and a document's
// `unknown` all derive from those declarations.
package live

import (
	"slices"

	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/model"
)

// Step is a unit of work that supplies a fact. Every Loader has one. A Step by itself has no results of its own:
// it prefetches keys of other loaders, or only declares what its fact implies.
type Step struct {
	Fact model.Fact
	// SecondaryFact is another fact whose checks call Load.
	SecondaryFact model.Fact
	// Implies lists the facts that Fact is derived from. They are loaded too, and Fact is unknown if one of them is.
	Implies []model.Fact
	Calls   []awsclient.Call
	// Required makes a denied call a problem (exit code 3). Otherwise it gives skips and one notice.
	Required bool
	// After lists the steps whose prefetch must finish first.
	After []*Step
	// Background lets Read return before the prefetch finishes, because the checks do not use its results.
	Background bool
	// Run is the prefetch. Register sets it for a Loader.
	Run func(*Reader)
	// Populate adds the fact to a document.
	Populate func(*DocumentBuilder)

	SnapshotHooks

	// loader is nil for a Step by itself.
	loader untypedLoader
}

// registeredSteps holds the registered steps in initialization order, so each follows those in its After.
var registeredSteps []*Step

// RegisterStep registers step and returns it. Call it from a package-level variable declaration.
func RegisterStep(step *Step) *Step {
	registeredSteps = append(registeredSteps, step)
	return step
}

// ListSteps returns every registered step.
func ListSteps() []*Step { return slices.Clone(registeredSteps) }

// isOnDemand reports whether only Load requests keys. Its caller then handles an unavailable result.
func (s *Step) isOnDemand() bool { return s.loader != nil && s.Run == nil }

// RequiredFacts is a set of facts that is closed under Step.Implies.
type RequiredFacts map[model.Fact]bool

// Add adds facts and the facts that they imply.
func (n RequiredFacts) Add(facts ...model.Fact) {
	for _, step := range registeredSteps {
		if slices.Contains(facts, step.Fact) {
			n[step.Fact] = true
			n.Add(step.Implies...)
		}
	}
}

func (n RequiredFacts) includesStep(step *Step) bool { return n[step.Fact] || n[step.SecondaryFact] }

// Permissions returns the sorted IAM actions that loading the facts requires.
func (n RequiredFacts) Permissions() []string {
	var permissions []string
	for _, step := range registeredSteps {
		for _, call := range step.Calls {
			if n.includesStep(step) {
				permissions = append(permissions, call.Permission)
			}
		}
	}
	return distinct.Sorted(permissions)
}

// ListCalls returns the calls of every step. The session rejects any other call.
func ListCalls() (calls []awsclient.Call) {
	for _, step := range registeredSteps {
		calls = append(calls, step.Calls...)
	}
	return calls
}
