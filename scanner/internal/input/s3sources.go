package input

import "context"

// sourceMatcher pairs states in S3 with the roots whose backends refer to them.
type sourceMatcher struct {
	*Opener
	spec  Spec
	roots []*rootModule
	// fallback is the source of a state that no root refers to.
	fallback sourceLocation
}

// newSourceMatcher searches spec.Source, unless that is a single module, or else the repository. It searches for units only in spec.Source, because
// Terragrunt executes code.
func (o *Opener) newSourceMatcher(ctx context.Context, spec Spec) *sourceMatcher {
	matcher := &sourceMatcher{Opener: o, spec: spec}
	switch dir := findReadBoundary("."); {
	case o.hcl.HasFiles(spec.Source) && !isUnit(spec.Source):
		matcher.fallback = sourceLocation{}.applySpec(spec)
	case spec.Source != "":
		matcher.roots, _ = o.searchRoots(ctx, []string{spec.Source}, true) // a state without HCL has a NoSourceReason
		if len(matcher.roots) == 0 {
			matcher.fallback = sourceLocation{}.applySpec(spec)
		}
	case dir != "." || !isTopLevelDirectory(makeAbsolute(dir)):
		matcher.roots, _ = o.searchRoots(ctx, []string{matchPathStyle(".", dir)}, false)
	}
	matcher.spec.Source = ""
	return matcher
}

// findSource returns the location of the HCL of the state at key. If several roots refer to it, none is used, because any may be wrong.
func (w *sourceMatcher) findSource(bucket, key string) sourceLocation {
	var locations []sourceLocation
	for _, r := range w.roots {
		if location, inS3 := r.backend.getS3Location(); inS3 && location.Bucket == bucket {
			if workspace, matches := location.parseWorkspace(key); matches {
				locations = append(locations, w.getSourceLocation(r, workspace).applySpec(w.spec))
			}
		}
	}
	if len(locations) != 1 {
		return w.fallback
	}
	locations[0].explicit = false
	return locations[0]
}
