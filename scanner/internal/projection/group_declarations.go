package projection

import (
	"strconv"
	"strings"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// groupDeclarationTypes lists the resources before the data sources, so that a resource takes precedence.
var groupDeclarationTypes = []resource.RawType{resource.SecurityGroupTypes.RawType, resource.RegisterRaw("data.aws_security_group")}

// FindGroupDeclaration is FindSecurityGroup, but also sets Object and Input for a group that only a state or a data source declares.
func (r *TaskResolver) FindGroupDeclaration(id unknown.Text) SecurityGroup {
	group := r.FindSecurityGroup(id)
	declarations := r.memoize("group declarations", r.indexGroupDeclarations)
	for _, id := range group.IDs {
		if declaration, isDeclared := declarations[string(id)]; isDeclared && group.Object == nil {
			group.Object, group.Input, group.Address = declaration.Object, declaration.Input, declaration.Object.Address
		}
	}
	return group
}

func (s *ProjectedState) indexGroupDeclarations() map[string]SecurityGroup {
	byID := map[string]SecurityGroup{}
	for _, resourceTypes := range groupDeclarationTypes {
		for _, input := range s.Inventory.Inputs {
			for _, instance := range resourceTypes.List(input.Stack) {
				decoded, err := resource.Decode[identityAttributes](instance)
				if err == nil && decoded.Values != nil && byID[decoded.Values.ID].Object == nil {
					byID[decoded.Values.ID] = SecurityGroup{Object: instance.Object, Input: input}
				}
			}
		}
	}
	return byID
}

// FormatGroupID returns an HCL expression for the id of group that is valid in a module of input.
// It prefers the group's address, then a variable or a child module's output, then the literal id. It returns "" if there is none.
func (s *ProjectedState) FormatGroupID(group SecurityGroup, input *resource.Input, module string) string {
	groupModule := ""
	if object := group.Object; object != nil && group.Input == input {
		if groupModule = object.Module; groupModule == module {
			return strings.TrimPrefix(strings.TrimPrefix(object.Address, module), ".") + ".id"
		}
	}
	if input != nil && input.ModuleTree() != nil {
		isGroupID := func(value string) bool {
			return unknown.Any(group.IDs, s.expandID(unknown.Text(value)).Equals) == unknown.Yes
		}
		if expression := input.ModuleTree().FindExpression(module, groupModule, isGroupID); expression != "" {
			return expression
		}
	}
	for _, id := range group.IDs {
		if id.IsKnown() && id.HasPrefix("sg-") {
			return strconv.Quote(string(id))
		}
	}
	return ""
}

// HasInlineRules reports whether the rules of group in direction are known to be configured inside its block.
func (s *ProjectedState) HasInlineRules(group SecurityGroup, direction string) bool {
	if group.Object == nil || group.changesInlineRules[direction] {
		return group.Object != nil
	}
	return s.memoize([2]any{direction, group.Object}, func() bool {
		var configured groupResource
		block := s.Inventory.FindBlock(group.Input, group.Object)
		if block.Source == nil || block.Source.ConfiguredAttributes(direction).Decode(&configured) != nil {
			return false
		}
		return len(configured.Ingress.Known)+len(configured.Egress.Known) > 0 || configured.Ingress.Incomplete || configured.Egress.Incomplete
	})
}
