package link

import (
	"cmp"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/image"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// FindRepository returns the managed repository of reference, or nil.
func (e *Inventory) FindRepository(reference image.Reference) *resource.Resource[resource.Repository] {
	if _, inECR := reference.ECR(); !inECR {
		return nil
	}
	return cmp.Or(e.repositories[reference.Name], e.repositories[reference.Repository])
}

// CreatesRepository reports whether a plan creates the repository of reference.
func (e *Inventory) CreatesRepository(reference image.Reference) bool {
	repository := e.FindRepository(reference)
	return repository != nil && repository.Action.Creates()
}

// IsAutoscaled returns true if an input has an Auto Scaling target for the service id, false if a plan deletes the only one, and nil if no input has
// one.
func (e *Inventory) IsAutoscaled(id arn.Service) (scaled *bool) {
	for _, target := range e.scalingTargets[id.ScalingID()] {
		if arn.AreCompatible(target.scope, id.Scope) && (scaled == nil || target.existsAfterApply) {
			scaled = new(target.existsAfterApply)
		}
	}
	return scaled
}

// FindScalingBounds returns the minimum and maximum of the Auto Scaling target of the service id, or the reason that they are unknown. It returns neither if
// no target exists after the apply. planned is true if the input takes precedence over AWS: a plan sets or removes the bounds, or they are sensitive.
func (e *Inventory) FindScalingBounds(id arn.Service) (bounds *model.Scaling, planned bool, reason string) {
	for _, target := range e.scalingTargets[id.ScalingID()] {
		switch values := target.Values; {
		case !arn.AreCompatible(target.scope, id.Scope):
		case values == nil:
			planned = planned || !target.existsAfterApply
		case target.Sensitive.Contains("min_capacity") || target.Sensitive.Contains("max_capacity"):
			return nil, true, "the bounds of its Auto Scaling target are sensitive"
		case values.Minimum == "" || values.Maximum == "":
			return nil, target.Action.Changes(), "the input does not hold the bounds of its Auto Scaling target"
		case bounds == nil || target.Action.Changes():
			bounds, planned = &model.Scaling{Minimum: values.Minimum.Int(), Maximum: values.Maximum.Int()}, target.Action.Changes()
		}
	}
	return bounds, planned, ""
}

type scalingTarget struct {
	*resource.Resource[resource.ScalingTarget]
	scope            arn.Scope
	existsAfterApply bool
}

func (l *linker) addRelatedResources() {
	for _, repository := range resource.Repositories.List(l.input.Stack) {
		if values := repository.Values; values != nil && (len(l.successors) == 0 || l.repositories[values.URL] == nil) {
			l.repositories[cmp.Or(values.URL, values.Name)] = repository // a new repository has no URL yet
		}
	}
	for _, target := range resource.ScalingTargets.List(l.input.Stack) {
		if values := cmp.Or(target.Values, target.Before); values != nil {
			id := cmp.Or(values.ResourceID, derefOrZero(target.Before).ResourceID) // unknown while its service is replaced
			l.scalingTargets[id] = append(l.scalingTargets[id], scalingTarget{target, l.resolveScope("", values.ARN), target.Action != resource.Delete})
		}
	}
	l.addListeners()
}

// addListeners records the target groups that new and changed listeners forward to.
func (l *linker) addListeners() {
	for _, instance := range resource.Listeners.List(l.input.Stack) {
		if !instance.Action.Changes() || instance.After == nil {
			continue
		}
		listener, err := resource.Decode[resource.Listener](instance)
		if err != nil {
			l.Problems = append(l.Problems, "cannot read "+l.input.Name+": "+err.Error())
			continue
		}
		for _, group := range listener.Values.ListTargetGroups() {
			l.attachedGroups[group] = true
		}
	}
}
