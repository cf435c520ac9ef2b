package projection

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/resource"
)

// These prefixes, followed by a VPC's id, represent its default security group and its initial main route table when their ids are unknown.
const (
	defaultGroupPrefix = "default group of "
	initialTablePrefix = "first table of "
)

// idPrefixes maps each resource type that network resources refer to, to the prefix of its ids.
var idPrefixes = map[string]unknown.Text{
	"aws_vpc": "vpc-", "aws_subnet": "subnet-", "aws_security_group": "sg-", "aws_route_table": "rtb-", "aws_internet_gateway": "igw-",
	"aws_nat_gateway": "nat-", "aws_vpc_endpoint": "vpce-", "aws_egress_only_internet_gateway": "eigw-",
}

func newNetworkTable[T any](types resource.NetworkType) *Table[T] {
	return &Table[T]{types.RawType, listAttributeNames[T]()}
}

// newParentIndex indexes resources of types by the id of the network resource that they belong to.
func newParentIndex[T any](types resource.NetworkType, getParentID func(*T) unknown.Text) *Index[T] {
	return NewIndex(newNetworkTable[T](types), func(state *ProjectedState, entry *Entry[T]) []unknown.Text {
		return []unknown.Text{state.expandID(getParentID(entry.Values))}
	})
}

// newIDIndex indexes resources of types by id. Without source code a new resource has no key, because it differs from every known id.
func newIDIndex[T any](types resource.NetworkType, getID func(*T) unknown.Text) *Index[T] {
	return NewIndex(newNetworkTable[T](types), func(state *ProjectedState, entry *Entry[T]) []unknown.Text {
		if getID(entry.Values) == unknown.Placeholder && !strings.HasPrefix(entry.Type, "aws_default_") {
			return nil
		}
		return []unknown.Text{state.expandID(getID(entry.Values))}
	})
}

// findInTaskScope is Find in the account and region of the task.
func (x *Index[T]) findInTaskScope(resolver *TaskResolver, id unknown.Text) Matches[T] {
	return x.Find(resolver, resolver.ProviderScope.Scope, id)
}

// expandID is Expand for the id of a network resource. The id of a new resource keeps its prefix, which identifies its type.
func (s *ProjectedState) expandID(id unknown.Text) unknown.Text {
	if !id.HasPlaceholder() {
		return id
	}
	id = s.resolveDataSource(id)
	reference, ok := s.resolveReference(id)
	if !ok || reference.Object.IsDataSource || !reference.Object.Action.Creates() {
		return id
	}
	object := reference.Object
	generatedID := idPrefixes[object.Type] + s.newGeneratedSymbol(object, resourceIDLength)
	switch object.Type + "." + reference.Attribute {
	case "aws_vpc.default_security_group_id":
		return defaultGroupPrefix + generatedID
	case "aws_vpc.default_route_table_id", "aws_vpc.main_route_table_id":
		return initialTablePrefix + generatedID
	case "aws_default_security_group.id", "aws_default_route_table.id":
		return s.memoize([2]any{"adopted", object}, func() unknown.Text { return s.resolveAdoptedID(object, id) })
	case "aws_vpc_endpoint.prefix_list_id":
		return "pl-" + generatedID
	}
	if strings.HasPrefix(object.Type, "aws_default_") { // it adopts an existing resource
		return id
	}
	if reference.Attribute == "id" && idPrefixes[object.Type] != "" {
		return generatedID
	}
	return s.Expand(id)
}

func (s *ProjectedState) expandIDs(list resource.List[unknown.Text]) (ids []unknown.Text) {
	for _, id := range ListElements(list) {
		ids = append(ids, s.expandID(id))
	}
	return ids
}

// resolveAdoptedID returns the id of the security group or route table that a new aws_default_ resource adopts, or fallback.
func (s *ProjectedState) resolveAdoptedID(object *resource.Object, fallback unknown.Text) unknown.Text {
	switch arguments := s.evaluateObject[struct {
		VPC   unknown.Text `json:"vpc_id"`
		Table unknown.Text `json:"default_route_table_id"`
	}](object); {
	case arguments == nil:
		return fallback
	case object.Type == defaultRouteTableType:
		return s.expandID(arguments.Table)
	default:
		return defaultGroupPrefix + s.expandID(arguments.VPC)
	}
}

// evaluateNetworkArguments returns the attributes of a VPC, a subnet or a security group, or of a data source for one.
func (s *ProjectedState) evaluateNetworkArguments(object *resource.Object) subnetResource {
	return s.memoize([2]any{"network arguments", object}, func() subnetResource { return optional.Value(s.evaluateObject[subnetResource](object)) })
}

// resolveDataSource resolves a reference to the cidr_block or vpc_id of a data source that is deferred because its id
// argument refers to a new resource. It returns any other text unchanged.
func (s *ProjectedState) resolveDataSource(text unknown.Text) unknown.Text {
	reference, ok := s.resolveReference(text)
	if !ok || !reference.Object.IsDataSource || idPrefixes[reference.Object.Type] == "" {
		return text
	}
	target, ok := s.resolveReference(s.evaluateNetworkArguments(reference.Object).ID)
	if !ok || target.Object.IsDataSource || target.Object.Type != reference.Object.Type || target.Attribute != "id" {
		return text
	}
	arguments := s.evaluateNetworkArguments(target.Object)
	return cmp.Or(map[string]unknown.Text{"cidr_block": arguments.CIDR, "vpc_id": arguments.VPC}[reference.Attribute], text)
}

// isNewID reports whether an expanded id belongs to a resource that a plan creates.
func isNewID(id unknown.Text) bool { return id.IsSymbolic() }

// recordSensitivity records whether a network resource whose values a finding can show has a sensitive one. entry may be nil.
func (r *TaskResolver) recordSensitivity[T any](id unknown.Text, entry *Entry[T]) {
	r.record(Dependencies{IsSensitive: r.isSensitiveID(id) || entry != nil && redact.HasSensitiveValue(entry.Object)})
}

func (s *ProjectedState) isSensitiveID(id unknown.Text) bool {
	_, isListed := slices.BinarySearch(s.SensitiveIDs(), string(id))
	return isListed
}

// explainUnknown returns the reason to report if the id of subject is unknown.
func (r *TaskResolver) explainUnknown(subject string) string {
	if input := r.ProviderScope.input; input != nil && !input.CanEvaluate() && input.DescribesChange() {
		return explainMissingSource(input)
	}
	return subject + " is unknown until the apply"
}

// loadByID is loadNetworkResource in the task's scope.
func (r *TaskResolver) loadByID[T any](loader *live.Loader[T], id unknown.Text) unknown.Lookup[T] {
	return r.loadNetworkResource(loader, arn.Scope{}, id, "a part of its network")
}

// loadNetworkResource is Load for a network resource, which snapshots omit if id is sensitive. subject names it in the reason for an unknown id.
func (r *TaskResolver) loadNetworkResource[T any](loader *live.Loader[T], scope arn.Scope, id unknown.Text, subject string) unknown.Lookup[T] {
	if !id.IsKnown() {
		return unknown.Unavailable[T](unknownUntilApply, r.explainUnknown(subject))
	}
	return r.Fork(r.isSensitiveID(id)).Load(loader, scope, id)
}

const notDescribedReason = "AWS does not describe a part of its network"

// requireDescribed converts "not found" to "unavailable", for a resource that must exist but that another account may own.
func requireDescribed[T any](lookup unknown.Lookup[T]) unknown.Lookup[T] {
	if lookup.IsNotFound() {
		return unknown.Unavailable[T](notDescribed, notDescribedReason)
	}
	return lookup
}

// HasNetworkChanges reports whether a plan changes any network resource. It decodes nothing.
func (s *ProjectedState) HasNetworkChanges() bool {
	return s.memoize("has network changes", func() bool { return s.hasChangedInstance(resource.ListNetworkInstances) })
}

// mayBreakNetwork reports whether a plan changes a network resource that a task may depend on without referring to it.
func (s *ProjectedState) mayBreakNetwork() bool {
	return s.memoize("may break network", func() bool {
		// A new route or gateway attachment only adds a path.
		return routes.table.hasUpdates(s) || gatewayAttachments.table.hasUpdates(s) ||
			routeTables.changesExisting(s) || subnetAssociations.changesExisting(s) || mainAssociations.changesExisting(s) || gateways.changesExisting(s) ||
			endpointsByVPC.changesExisting(s) || endpointAssociations.changesExisting(s) || loadBalancers.changesExisting(s) || s.removesSharedRule()
	})
}

// changesExisting reports whether a plan updates or destroys an entry of x, or creates one whose key is an existing resource.
func (x *Index[T]) changesExisting(state *ProjectedState) bool {
	isExistingID := func(id unknown.Text) bool { return id != "" && !isNewID(id) }
	return x.table.HasChanges(state) && slices.ContainsFunc(x.table.All(state), func(entry *Entry[T]) bool {
		return entry.IsBefore || entry.IsChanged && slices.ContainsFunc(x.listKeys(state, entry), isExistingID)
	})
}
