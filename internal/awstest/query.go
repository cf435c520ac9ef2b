package awstest

import (
	"fmt"
	"strings"
	"time"
)

// parseMembers returns the values of the query protocol's list parameter name.
func (r request) parseMembers(name string) []string {
	var members []string
	for i := 1; r.form.Has(fmt.Sprintf("%s.member.%d", name, i)); i++ {
		members = append(members, r.form.Get(fmt.Sprintf("%s.member.%d", name, i)))
	}
	return members
}

// describeAllOrFail follows the ELB convention: one absent name fails the call with notFoundCode.
func describeAllOrFail(key string, names []string, candidates []wireObject, idKey, notFoundCode string) (any, error) {
	var matches []wireObject
	for _, name := range names {
		match := findByName(candidates, idKey, name)
		if matches = append(matches, match); match == nil {
			return nil, newClientError(notFoundCode, "not found")
		}
	}
	return wireObject{key: matches}, validateBatchSize(names, 20)
}

func describeTargetGroups(r request) (any, error) {
	if arns := r.parseMembers("TargetGroupArns"); len(arns) > 0 {
		return describeAllOrFail("TargetGroups", arns, r.fixture.TargetGroups, "TargetGroupArn", "TargetGroupNotFound")
	}
	return paginate(r.fixture, "TargetGroups", r.fixture.TargetGroups, r.form.Get("Marker"), "NextMarker"), nil
}

// describeLoadBalancers handles the Classic and v2 ELB APIs, which share the operation name.
func describeLoadBalancers(r request) (any, error) {
	if arns := r.parseMembers("LoadBalancerArns"); len(arns) > 0 {
		if r.fixture.LoadBalancers == nil {
			return nil, errNoSection
		}
		return describeAllOrFail("LoadBalancers", arns, r.fixture.LoadBalancers, "LoadBalancerArn", "LoadBalancerNotFound")
	}
	return describeAllOrFail("LoadBalancerDescriptions", r.parseMembers("LoadBalancerNames"), r.fixture.ClassicLoadBalancers,
		"LoadBalancerName", "LoadBalancerNotFound")
}

func (s *Server) assumeRole(r request) (any, error) {
	account := strings.Split(r.form.Get("RoleArn"), ":")[4]
	for _, fixture := range s.fixtures {
		if fixture.Account == account && fixture.ExternalID != r.form.Get("ExternalId") {
			return nil, faultErrors[Denied]
		}
	}
	return wireObject{"Credentials": wireObject{
		"AccessKeyId": "ROLE" + account, "SecretAccessKey": "test", "SessionToken": "test",
		"Expiration": time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
	}}, nil
}
