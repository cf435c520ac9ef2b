package projection

import (
	"cmp"
	"slices"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live/ec2"
	"ecsaudit/scanner/internal/resource"
)

// OtherVPC is the code for a subnet, security group or target group that is not in the task's VPC.
const OtherVPC unknown.Code = "other_vpc"

// defaultVPC represents the id of the region's default VPC.
const defaultVPC = "default VPC"

type groupAssociationResource struct {
	Group unknown.Text `json:"security_group_id"`
	VPC   unknown.Text `json:"vpc_id"`
}

var groupAssociations = newParentIndex(resource.SecurityGroupAssociationTypes, func(association *groupAssociationResource) unknown.Text { return association.Group })

// resolveVPC returns the id for the vpc_id attribute of entry. It is defaultVPC if the attribute is omitted.
func (s *ProjectedState) resolveVPC[T any](entry *Entry[T], vpcID unknown.Text) unknown.Text {
	if reference, ok := s.resolveReference(vpcID); entry.Computed.Contains("vpc_id") || ok && reference.Object.Type == "aws_default_vpc" {
		return defaultVPC
	}
	return s.expandID(vpcID)
}

// CompareVPCs reports whether vpc equals subnetVPC. An empty id is unknown.
func (r *TaskResolver) CompareVPCs(vpc, subnetVPC unknown.Text) unknown.Result {
	areEqual := cmp.Or(vpc, unknown.Placeholder).Equals(cmp.Or(subnetVPC, unknown.Placeholder))
	if vpc == defaultVPC && areEqual == unknown.No && !isNewID(subnetVPC) {
		isDefault := requireDescribed(r.loadByID(ec2.DefaultVPCs, subnetVPC))
		if isDefault.IsUnavailable() {
			return isDefault.Result
		}
		areEqual = unknown.FromBool(*isDefault.Value)
	}
	if areEqual == unknown.Maybe {
		return unknown.NewMaybeResult(r.explainUnknown("the VPC of a subnet or security group"))
	}
	return unknown.Result{Truth: areEqual, Code: OtherVPC}
}

// CheckGroupVPC reports whether group belongs to subnetVPC, or is associated with it.
func (r *TaskResolver) CheckGroupVPC(group SecurityGroup, subnetVPC unknown.Text) unknown.Result {
	isInVPC := r.CompareVPCs(group.vpc, subnetVPC)
	if isInVPC.Truth == unknown.Yes {
		return isInVPC
	}
	lookup := unknown.NotFound[[]string]()
	// AWS does not associate a default group with other VPCs.
	if !group.IsNew && !isNewID(subnetVPC) && !slices.ContainsFunc(group.IDs, IsDefaultGroupID) {
		lookup = r.loadByID(ec2.AssociatedVPCs, group.IDs[0])
	}
	matches := groupAssociations.findAny(r, group.IDs...)
	vpcs := matches.applyChanges(unknown.ToTexts(optional.Value(lookup.Value)), !lookup.IsUnavailable(), func(entry *Entry[groupAssociationResource]) []unknown.Text {
		return []unknown.Text{r.expandID(entry.Values.VPC)}
	})
	switch isAssociated, unknownReason := unknown.Any(vpcs, subnetVPC.Equals), cmp.Or(unavailableReason(lookup), matches.UnknownReason); {
	case isAssociated == unknown.Yes:
		return unknown.NewYes()
	case isAssociated == unknown.Maybe || unknownReason != "":
		return unknown.NewMaybeResult("its security group may be in another VPC than its subnets: " + cmp.Or(unknownReason, r.explainUnknown("a VPC association")))
	}
	return isInVPC
}
