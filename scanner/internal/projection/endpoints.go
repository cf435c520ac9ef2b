package projection

import (
	"cmp"
	"slices"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/live/ec2"
	"ecsaudit/scanner/internal/resource"
)

type endpointResource struct {
	ID         unknown.Text                `json:"id"`
	VPC        unknown.Text                `json:"vpc_id"`
	Service    unknown.Text                `json:"service_name"`
	Region     unknown.Text                `json:"service_region"`
	Type       unknown.Text                `json:"vpc_endpoint_type"`
	PrivateDNS resource.Scalar             `json:"private_dns_enabled"`
	PrefixList unknown.Text                `json:"prefix_list_id"`
	Tables     resource.List[unknown.Text] `json:"route_table_ids"`
	Subnets    resource.List[unknown.Text] `json:"subnet_ids"`
	Groups     resource.List[unknown.Text] `json:"security_group_ids"`
}

// endpointAssociationResource associates an endpoint with a route table, a subnet or a security group, or sets its private DNS.
type endpointAssociationResource struct {
	Endpoint        unknown.Text    `json:"vpc_endpoint_id"`
	Table           unknown.Text    `json:"route_table_id"`
	Subnet          unknown.Text    `json:"subnet_id"`
	Group           unknown.Text    `json:"security_group_id"`
	ReplacesDefault resource.Scalar `json:"replace_default_association"`
	PrivateDNS      resource.Scalar `json:"private_dns_enabled"`
}

type prefixListResource struct {
	ID   unknown.Text `json:"id"`
	Name unknown.Text `json:"name"`
}

var (
	endpointsByVPC       = newParentIndex(resource.EndpointTypes, func(endpoint *endpointResource) unknown.Text { return endpoint.VPC })
	endpointAssociations = newParentIndex(resource.EndpointAssociationTypes, func(association *endpointAssociationResource) unknown.Text { return association.Endpoint })
	prefixLists          = NewTable[prefixListResource]("data.aws_prefix_list", "data.aws_ec2_managed_prefix_list")

	// startupServices are the services that a task may call while it starts.
	startupServices = []unknown.Text{"ecr.api", "ecr.dkr", "logs", "secretsmanager", "ssm", reachability.S3}
	// gatewayServices are the services that have gateway endpoints.
	gatewayServices = []unknown.Text{reachability.S3, "dynamodb"}
)

// projectEndpoints lists the VPC's endpoints for a subnet with table, and maps the prefix list of each gateway endpoint to its service.
func (r *TaskResolver) projectEndpoints(table routeTable) (endpoints []reachability.Endpoint, servicesByPrefixList map[unknown.Text]unknown.Text) {
	lookup := unknown.NotFound[[]ec2.Endpoint]()
	if !isNewID(table.vpc) {
		lookup = r.loadByID(ec2.Endpoints, table.vpc)
	}
	matches := endpointsByVPC.findInTaskScope(r, table.vpc)
	if unknownReason := cmp.Or(unavailableReason(lookup), matches.UnknownReason); unknownReason != "" {
		endpoints = append(endpoints, reachability.NewUnknownEndpoint(unknownReason))
	}
	servicesByPrefixList = map[unknown.Text]unknown.Text{}
	addPrefixList := func(id, serviceName unknown.Text) {
		if _, service := reachability.SplitService(serviceName); id != "" && id.IsTraceable() && slices.Contains(gatewayServices, service) {
			servicesByPrefixList[id] = service
		}
	}
	addEndpoint := func(serviceName unknown.Text, entry *Entry[endpointResource], liveEndpoint *ec2.Endpoint) {
		if _, service := reachability.SplitService(serviceName); unknown.Any(startupServices, service.Equals) != unknown.No {
			endpoints = append(endpoints, r.projectEndpoint(serviceName, entry, liveEndpoint, table))
		}
	}
	liveByID, isRemoved := map[unknown.Text]*ec2.Endpoint{}, map[unknown.Text]bool{}
	for _, liveEndpoint := range optional.Value(lookup.Value) {
		liveByID[unknown.Text(liveEndpoint.ID)] = &liveEndpoint
	}
	for _, route := range table.routes {
		addPrefixList(route.destination, unknown.Text(optional.Value(liveByID[route.target]).Service))
	}
	for _, entry := range matches.After {
		serviceName := r.resolveServiceName(entry)
		if addPrefixList(r.expandID(entry.Values.PrefixList), serviceName); entry.IsChanged || lookup.IsUnavailable() {
			addEndpoint(serviceName, entry, liveByID[entry.Values.ID])
		}
	}
	for _, entry := range matches.Before {
		isRemoved[entry.Values.ID] = true
	}
	for _, liveEndpoint := range optional.Value(lookup.Value) {
		if !isRemoved[unknown.Text(liveEndpoint.ID)] {
			addEndpoint(unknown.Text(liveEndpoint.Service), nil, &liveEndpoint)
		}
	}
	for _, entry := range prefixLists.All(r.ProjectedState) {
		addPrefixList(entry.Values.ID, entry.Values.Name)
	}
	return endpoints, servicesByPrefixList
}

// resolveServiceName returns the service name of an endpoint, even if a deferred data source supplies the name or its region.
func (s *ProjectedState) resolveServiceName(entry *Entry[endpointResource]) unknown.Text {
	name := entry.Values.Service
	if name.IsKnown() {
		return name
	}
	_, service := reachability.SplitService(name)
	if reference, ok := s.resolveReference(name); ok && reference.Object.IsDataSource && reference.Object.Type == "aws_vpc_endpoint_service" {
		arguments := s.evaluateObject[struct {
			Service unknown.Text `json:"service"`
		}](reference.Object)
		service = cmp.Or(optional.Value(arguments).Service, service)
	}
	// AWS accepts a service of another region only with service_region.
	return "com.amazonaws." + cmp.Or(entry.omitComputed("service_region", entry.Values.Region), unknown.Text(entry.Scope.Region), unknown.Placeholder) + "." + service
}

// projectEndpoint returns one endpoint after the apply. Either entry or liveEndpoint may be nil.
func (r *TaskResolver) projectEndpoint(serviceName unknown.Text, entry *Entry[endpointResource], liveEndpoint *ec2.Endpoint, table routeTable) reachability.Endpoint {
	current, isLive := optional.Value(liveEndpoint), liveEndpoint != nil
	id, endpointType, hasPrivateDNS := unknown.Text(current.ID), unknown.Text(current.Type), unknown.FromBool(current.PrivateDNS)
	if entry != nil {
		id, endpointType, hasPrivateDNS = r.expandID(entry.Values.ID), cmp.Or(entry.Values.Type, "Gateway"), unknown.Text(entry.Values.PrivateDNS).Equals("true")
	}
	r.recordSensitivity(id, entry)
	associations := endpointAssociations.findInTaskScope(r, id)
	projectIDs := func(liveIDs []string, getInline func(*endpointResource) resource.List[unknown.Text], getAssociated func(*endpointAssociationResource) unknown.Text) []unknown.Text {
		ids, isComplete := projectInlineList(entry, unknown.ToTexts(liveIDs), isLive, func(entry *Entry[endpointResource]) []unknown.Text { return r.expandIDs(getInline(entry.Values)) })
		ids = associations.applyChanges(ids, isLive, func(entry *Entry[endpointAssociationResource]) []unknown.Text {
			return []unknown.Text{r.expandID(getAssociated(entry.Values))}
		})
		if !isComplete || associations.UnknownReason != "" {
			ids = append(ids, unknown.Placeholder)
		}
		return omitEmpty(ids)
	}
	endpoint := reachability.Endpoint{Service: serviceName, IsGateway: endpointType == "Gateway", UnknownReason: associations.UnknownReason}
	if endpoint.IsGateway {
		tableIDs := projectIDs(current.Tables, func(e *endpointResource) resource.List[unknown.Text] { return e.Tables }, func(a *endpointAssociationResource) unknown.Text { return a.Table })
		endpoint.IsUsed = unknown.Any(tableIDs, table.id.Equals)
		return endpoint
	}
	groupIDs := projectIDs(current.SecurityGroupIDs, func(e *endpointResource) resource.List[unknown.Text] { return e.Groups }, func(a *endpointAssociationResource) unknown.Text { return a.Group })
	hasDefaultGroup := entry != nil && entry.Action.Creates() && len(ListElements(entry.Values.Groups)) == 0
	for _, association := range associations.After {
		hasDefaultGroup = hasDefaultGroup && !association.Values.ReplacesDefault.IsTrue()
		if association.Values.PrivateDNS != "" && (association.IsChanged || !isLive) {
			hasPrivateDNS = unknown.Text(association.Values.PrivateDNS).Equals("true")
		}
	}
	if hasDefaultGroup || len(groupIDs) == 0 {
		groupIDs = append(groupIDs, NewDefaultGroupID(table.vpc))
	}
	subnetIDs := projectIDs(current.Subnets, func(e *endpointResource) resource.List[unknown.Text] { return e.Subnets }, func(a *endpointAssociationResource) unknown.Text { return a.Subnet })
	if endpoint.IsUsed, endpoint.Host = hasPrivateDNS, r.BuildHost(groupIDs, subnetIDs); len(subnetIDs) == 0 || !endpointType.IsKnown() {
		endpoint = reachability.NewUnknownEndpoint("a VPC endpoint has no subnet, or is partly unknown until the apply")
		endpoint.Service = serviceName
	}
	return endpoint
}
