package awstest

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// wireObject is a resource, request or response with the field names of the AWS API.
type wireObject map[string]any

// AccountFixture holds the resources of one region of one account.
type AccountFixture struct {
	Account    string
	Region     string
	RecordedAt float64

	Clusters, Services, TaskDefinitions, ServiceDeployments, ServiceRevisions, Tasks, CapacityProviders []wireObject
	TargetGroups, ClassicLoadBalancers, Repositories, PullThroughCacheRules, ScalableTargets            []wireObject
	// If one of these sections is nil, the calls that read it are denied.
	Roles, Policies, Secrets, Parameters, Keys, LogGroups                          []wireObject
	Subnets, RouteTables, NatGateways, VpcEndpoints, SecurityGroups, LoadBalancers []wireObject
	Vpcs, SecurityGroupVpcAssociations                                             []wireObject

	// Each listener has a Rules field. If Listeners is nil, DescribeListeners is denied.
	Listeners []wireObject

	// Each of EventRules has a Targets field.
	EventRules, Schedules []wireObject

	// Each stack has a Resources field, and a Template string.
	Stacks []wireObject

	// PageSize is the maximum number of results in a page. ParseFixture defaults it to 25.
	PageSize int
	// ExternalID is the external ID that AssumeRole requires for this account.
	ExternalID string
}

// ParseFixture decodes content, and shifts its timestamps by the time elapsed since RecordedAt.
func ParseFixture(content []byte) (*AccountFixture, error) {
	fixture := &AccountFixture{PageSize: 25}
	if err := json.Unmarshal(content, fixture); err != nil || fixture.RecordedAt == 0 {
		return fixture, err
	}
	offset := float64(time.Now().Unix()) - fixture.RecordedAt
	for _, field := range reflect.ValueOf(fixture).Elem().Fields() {
		section, _ := reflect.TypeAssert[[]wireObject](field)
		for _, resource := range section {
			shiftTimestamps(map[string]any(resource), offset)
		}
	}
	return fixture, nil
}

func shiftTimestamps(value any, seconds float64) {
	switch typed := value.(type) {
	case []any:
		for _, element := range typed {
			shiftTimestamps(element, seconds)
		}
	case map[string]any:
		for key, child := range typed {
			if timestamp, ok := child.(float64); ok && strings.HasSuffix(key, "At") {
				typed[key] = timestamp + seconds
			}
			shiftTimestamps(child, seconds)
		}
	}
}

func (i wireObject) lookupString(key string) string {
	text, _ := i[key].(string)
	return text
}

func (i wireObject) lookupStrings(key string) []string {
	list, _ := i[key].([]any)
	var texts []string
	for _, element := range list {
		text, _ := element.(string)
		texts = append(texts, text)
	}
	return texts
}

func (i wireObject) lookupObject(key string) wireObject {
	child, _ := i[key].(map[string]any)
	return child
}

func (i wireObject) lookupObjects(key string) []wireObject {
	list, _ := i[key].([]any)
	var items []wireObject
	for _, element := range list {
		child, _ := element.(map[string]any)
		items = append(items, child)
	}
	return items
}

func (i wireObject) omitKeys(keys ...string) wireObject {
	copied := maps.Clone(i)
	for _, key := range keys {
		delete(copied, key)
	}
	return copied
}

func extractName(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

func filterObjects(items []wireObject, matches func(wireObject) bool) []wireObject {
	var matching []wireObject
	for _, candidate := range items {
		if matches(candidate) {
			matching = append(matching, candidate)
		}
	}
	return matching
}

// findByName returns the first object whose key field equals name or is an ARN with name as its last segment, or nil.
func findByName(items []wireObject, key, name string) wireObject {
	index := slices.IndexFunc(items, func(candidate wireObject) bool {
		value := candidate.lookupString(key)
		return value == name || !strings.HasPrefix(name, "arn:") && extractName(value) == name
	})
	if index < 0 {
		return nil
	}
	return items[index]
}

func collectValues(items []wireObject, key string) []any {
	values := []any{}
	for _, candidate := range items {
		values = append(values, candidate[key])
	}
	return values
}

// paginate returns the page of results that starts at token under key, and the next token under tokenKey.
func paginate[T any](fixture *AccountFixture, key string, results []T, token, tokenKey string) wireObject {
	start, _ := strconv.Atoi(token)
	end := min(start+fixture.PageSize, len(results))
	response := wireObject{key: results[start:end]}
	if end < len(results) {
		response[tokenKey] = strconv.Itoa(end)
	}
	return response
}
