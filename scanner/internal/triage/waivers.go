package triage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ecsaudit/scanner/config"
	"ecsaudit/scanner/internal/document"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/result"
)

// waiverSet holds the waivers of the configuration file and of the HCL.
type waiverSet struct {
	all []*waiver
	// configured holds the configuration's waivers by rule id, and inline holds the HCL's by location.
	configured map[string][]*waiver
	inline     map[result.Location]*waiver
	// comments caches the waiver comments of each file in a provenance chain.
	comments map[string][]*resource.Waiver
	rules    Rules
	locator  *locator
	scopes   *Scopes
}

type waiver struct {
	result.Waiver
	// title identifies the waiver in a notice.
	title string
	scope config.Scope
	// container is a pattern for the containers that it covers; empty for the whole resource.
	container string
	rules     []string
	// invalidReason says why the waiver does not apply.
	invalidReason string
	// expiresSoon is true in the last two weeks before it expires.
	expiresSoon bool
	// isInactive is true if none of its rules is enabled.
	isInactive, isUsed bool
}

func (t *triage) newWaiverSet() *waiverSet {
	w := &waiverSet{configured: map[string][]*waiver{}, inline: map[result.Location]*waiver{}, rules: t.Rules, locator: t.locator, scopes: t.scopes}
	if t.NoWaivers {
		return w
	}
	w.comments = map[string][]*resource.Waiver{}
	today := t.Now.UTC().Format(time.DateOnly)
	const warningDays = 14
	warningDate := t.Now.UTC().AddDate(0, 0, warningDays).Format(time.DateOnly)
	for i, configuredWaiver := range t.Config.Waivers {
		added := w.addWaiver(configuredWaiver.Rule, result.Waiver{
			Reason: configuredWaiver.Reason, Owner: configuredWaiver.Owner, Expires: configuredWaiver.Expires, From: t.locator.newLocation(t.Config.Path, 1).File,
		})
		added.scope, added.container, added.expiresSoon = configuredWaiver.Scope, configuredWaiver.Container, configuredWaiver.Expires != "" && configuredWaiver.Expires <= warningDate
		added.title += " " + describeScope(configuredWaiver.Scope, i)
		if configuredWaiver.Owner != "" {
			added.title += " (owner: " + configuredWaiver.Owner + ")"
		}
		switch {
		case configuredWaiver.Expires != "" && configuredWaiver.Expires < today:
			added.invalidReason = "expired on " + configuredWaiver.Expires
		case t.scopes.isAmbiguous(configuredWaiver.Scope):
			added.invalidReason = ambiguousAddressMessage
		}
		for _, id := range added.rules {
			w.configured[id] = append(w.configured[id], added)
		}
	}
	for _, input := range t.Inputs {
		if input.Evaluator == nil {
			continue
		}
		for _, comment := range input.Evaluator.Waivers() {
			w.addComment(comment)
		}
	}
	return w
}

func (w *waiverSet) addComment(comment *resource.Waiver) *waiver {
	location := w.locator.newLocation(comment.File, comment.Line)
	if w.inline[location] == nil {
		w.inline[location] = w.addWaiver(comment.Rule, result.Waiver{Reason: comment.Reason, From: fmt.Sprintf("%s:%d", location.File, location.Line)})
	}
	return w.inline[location]
}

// findOnProvenanceChain returns the waivers on the line to edit, and on the lines that pass the value on.
func (w *waiverSet) findOnProvenanceChain(finding *finding) (matches []*waiver) {
	if finding.position.File == "" {
		return nil
	}
	position, inOneContainer := finding.position, len(finding.listContainers()) == 1
	for _, step := range append(position.ProvenanceChain, position) {
		for _, comment := range w.loadComments(finding.block.Input.Evaluator, step.File) {
			if comment.First == 0 && comment.Target == step.Line || inOneContainer && step.File == position.File && enclosesPosition(comment, position) {
				matches = append(matches, w.addComment(comment))
			}
		}
	}
	return matches
}

// enclosesPosition reports whether position is inside the container that comment applies to.
func enclosesPosition(comment *resource.Waiver, position resource.Position) bool {
	return comment.File == position.File && comment.First <= position.Line && position.Line <= comment.Last
}

func (w *waiverSet) loadComments(evaluator resource.Evaluator, file string) []*resource.Waiver {
	if _, read := w.comments[file]; !read {
		w.comments[file] = evaluator.ReadWaivers(file)
	}
	return w.comments[file]
}

func (w *waiverSet) addWaiver(name string, waiverInfo result.Waiver) *waiver {
	added := &waiver{Waiver: waiverInfo, title: "the waiver of " + name}
	named, err := w.rules.Find(name)
	for _, rule := range named {
		added.rules = append(added.rules, rule.ID)
	}
	added.isInactive = !slices.ContainsFunc(named, w.rules.IsEnabled)
	switch {
	case err != nil:
		added.invalidReason = "does not apply: " + err.Error()
	case waiverInfo.Reason == "":
		added.invalidReason = "does not apply: it gives no reason after the rule"
	case waiverInfo.Expires == "" && strings.HasPrefix(waiverInfo.Reason, "expires="):
		added.invalidReason = "does not apply: only a waiver in the configuration file can expire"
	}
	w.all = append(w.all, added)
	return added
}

// findWaiver returns the first waiver for rule on the target, its definition, the finding's block, or the finding's provenance chain. finding is nil for
// a skipped check.
func (w *waiverSet) findWaiver(rule string, auditTarget *document.AuditTarget, finding *finding) *result.Waiver {
	if w.comments == nil {
		return nil
	}
	var candidates []*waiver
	for _, configuredWaiver := range w.configured[rule] {
		if w.scopes.matchesTarget(configuredWaiver.scope, auditTarget) {
			candidates = append(candidates, configuredWaiver)
		}
	}
	blocks := []*link.Block{auditTarget.Block, auditTarget.Definition}
	if finding != nil {
		blocks = append(blocks, finding.block)
	}
	for _, block := range blocks {
		if block == nil || block.SourceBlock() == nil {
			continue
		}
		for _, comment := range block.SourceBlock().Waivers() {
			if finding == nil || comment.First == 0 || block.Type != "aws_ecs_task_definition" ||
				block == finding.block && len(finding.listContainers()) == 1 && enclosesPosition(comment, block.SourceBlock().LocateInBlock(finding.path, finding.ruleFinding.Container)) {
				candidates = append(candidates, w.addComment(comment))
			}
		}
	}
	if finding != nil {
		candidates = append(candidates, w.findOnProvenanceChain(finding)...)
	}
	candidates = slices.DeleteFunc(candidates, func(candidate *waiver) bool {
		return candidate.invalidReason != "" || !slices.Contains(candidate.rules, rule)
	})
	containers := []string{""}
	if finding != nil {
		containers = finding.listContainers()
	}
	return selectWaiver(candidates, containers)
}

// selectWaiver marks the candidates that cover any of containers as used. It returns the first of them, or nil if a container is not covered.
func selectWaiver(candidates []*waiver, containers []string) *result.Waiver {
	var matching []*waiver
	isCovered := true
	for _, container := range containers {
		count := len(matching)
		for _, candidate := range candidates {
			if candidate.container == "" || container != "" && config.Match(candidate.container, container) {
				candidate.isUsed, matching = true, append(matching, candidate)
			}
		}
		isCovered = isCovered && len(matching) > count
	}
	if !isCovered {
		return nil
	}
	return &matching[0].Waiver
}

// listNotices reports the waivers that do not apply or expire soon and, after a complete audit, the unused ones.
func (w *waiverSet) listNotices(complete bool) []string {
	var notices []string
	for _, item := range w.all {
		auditTarget := item.From + ": " + item.title
		switch {
		case item.invalidReason != "":
			notices = append(notices, auditTarget+" "+item.invalidReason)
		case complete && !item.isUsed && !item.isInactive:
			notices = append(notices, auditTarget+" is unused")
		case item.expiresSoon && item.isUsed:
			notices = append(notices, auditTarget+" expires after "+item.Expires+"; fix the finding, or set a later date")
		}
	}
	slices.Sort(notices)
	return notices
}
