package awstest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func init() {
	for action, resourceType := range map[string]ec2ResourceType{
		"DescribeSubnets":                      {"subnetSet", "SubnetId", "InvalidSubnetID.NotFound", func(fixture *AccountFixture) []wireObject { return fixture.Subnets }},
		"DescribeVpcs":                         {"vpcSet", "VpcId", "InvalidVpcID.NotFound", func(fixture *AccountFixture) []wireObject { return fixture.Vpcs }},
		"DescribeSecurityGroupVpcAssociations": {"securityGroupVpcAssociationSet", "GroupId", "", func(fixture *AccountFixture) []wireObject { return fixture.SecurityGroupVpcAssociations }},
		"DescribeRouteTables":                  {"routeTableSet", "RouteTableId", "InvalidRouteTableID.NotFound", func(fixture *AccountFixture) []wireObject { return fixture.RouteTables }},
		"DescribeNatGateways":                  {"natGatewaySet", "NatGatewayId", "NatGatewayNotFound", func(fixture *AccountFixture) []wireObject { return fixture.NatGateways }},
		"DescribeVpcEndpoints":                 {"vpcEndpointSet", "VpcEndpointId", "InvalidVpcEndpointId.NotFound", func(fixture *AccountFixture) []wireObject { return fixture.VpcEndpoints }},
		"DescribeSecurityGroups":               {"securityGroupInfo", "GroupId", "InvalidGroup.NotFound", func(fixture *AccountFixture) []wireObject { return fixture.SecurityGroups }},
	} {
		registerSectionHandlers(resourceType.section, map[string]func(request) (any, error){"ec2:" + action: resourceType.handleDescribe})
	}
}

// ec2ResourceType holds the response format of one EC2 Describe operation.
type ec2ResourceType struct {
	listElement, idKey, notFoundCode string
	section                          func(*AccountFixture) []wireObject
}

// filterKeys maps each supported filter name to the field that it matches.
var filterKeys = map[string]string{
	"subnet-id": "SubnetId", "vpc-id": "VpcId", "nat-gateway-id": "NatGatewayId", "group-id": "GroupId", "group-name": "GroupName",
}

// handleDescribe fails with notFoundCode if an ID parameter matches no resource. An unmatched filter value is not an error.
func (k ec2ResourceType) handleDescribe(r request) (any, error) {
	matches := k.section(r.fixture)
	if id := r.form.Get(k.idKey + ".1"); id != "" {
		if matches = filterObjects(matches, func(candidate wireObject) bool { return candidate.lookupString(k.idKey) == id }); matches == nil {
			return nil, newClientError(k.notFoundCode, "The id does not exist.")
		}
	}
	var filterValues []string
	for i := 1; r.form.Has(fmt.Sprintf("Filter.%d.Name", i)); i++ {
		var values []string
		for j := 1; r.form.Has(fmt.Sprintf("Filter.%d.Value.%d", i, j)); j++ {
			values = append(values, r.form.Get(fmt.Sprintf("Filter.%d.Value.%d", i, j)))
		}
		key := filterKeys[r.form.Get(fmt.Sprintf("Filter.%d.Name", i))]
		matches, filterValues = filterObjects(matches, func(candidate wireObject) bool { return slices.Contains(values, candidate.lookupString(key)) }), append(filterValues, values...)
	}
	if len(filterValues) > 200 {
		return nil, newClientError("FilterLimitExceeded", "A call takes 200 filter values.")
	}
	return paginate(r.fixture, k.listElement, matches, r.form.Get("NextToken"), "NextToken"), nil
}

// ec2ElementNames maps a field to its XML element, where that is not the field name in lower camel case.
var ec2ElementNames = map[string]string{
	"Associations": "associationSet", "Routes": "routeSet", "UserIdGroupPairs": "groups", "Groups": "groupSet",
	"RouteTableIds": "routeTableIdSet", "SubnetIds": "subnetIdSet",
}

func encodeEC2Response(action string, response any, err error) (status int, body []byte) {
	if failure, ok := errors.AsType[*apiError](err); ok {
		code := cmp.Or(map[string]string{"AccessDeniedException": "UnauthorizedOperation", "ThrottlingException": "RequestLimitExceeded"}[failure.code], failure.code)
		return failure.status, []byte(encodeXML(wireObject{"Response": wireObject{"Errors": wireObject{"Error": wireObject{"Code": code, "Message": failure.message}}}}))
	}
	return http.StatusOK, fmt.Appendf(nil, "<%sResponse>%s</%[1]sResponse>", action, encodeEC2XML(response))
}

func encodeEC2XML(value any) string {
	var xml strings.Builder
	switch typed := value.(type) {
	case map[string]any:
		return encodeEC2XML(wireObject(typed))
	case wireObject:
		for name, child := range typed {
			fmt.Fprintf(&xml, "<%s>%s</%[1]s>", cmp.Or(ec2ElementNames[name], strings.ToLower(name[:1])+name[1:]), encodeEC2XML(child))
		}
	case []wireObject:
		for _, member := range typed {
			xml.WriteString(encodeEC2XML(wireObject{"item": member}))
		}
	case []any:
		for _, member := range typed {
			xml.WriteString(encodeEC2XML(wireObject{"item": member}))
		}
	default:
		return encodeXML(typed)
	}
	return xml.String()
}
