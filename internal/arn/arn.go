// Package arn parses and formats the identifiers of ECS and ELB resources, in each form that an input can use.
package arn

import (
	"strconv"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Scope is one region of one account. Region names are unique across partitions.
type Scope struct {
	Account string
	Region  string
}

// IsKnown reports whether both the account and the region are set.
func (s Scope) IsKnown() bool { return s.Account != "" && s.Region != "" }

func (s Scope) String() string { return s.Account + "/" + s.Region }

// Compare orders scopes by account, then region.
func (s Scope) Compare(other Scope) int { return strings.Compare(s.String(), other.String()) }

// Key returns "ACCOUNT/REGION/name".
func (s Scope) Key(name string) string { return s.Account + "/" + s.Region + "/" + name }

// ParseKey is the inverse of Key.
func ParseKey(key string) (scope Scope, name string) {
	scope.Account, name, _ = strings.Cut(key, "/")
	scope.Region, name, _ = strings.Cut(name, "/")
	return scope, name
}

// AreCompatible reports whether a and b can be the same scope. An empty account or region matches any.
func AreCompatible(a, b Scope) bool {
	areCompatible := func(x, y string) bool { return x == "" || y == "" || x == y }
	return areCompatible(a.Account, b.Account) && areCompatible(a.Region, b.Region)
}

// partitions maps a region name prefix to its partition, for the partitions other than "aws".
var partitions = map[string]string{
	"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc",
	"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
}

// Partition returns the partition that the region is in.
func (s Scope) Partition() string {
	for prefix, partition := range partitions {
		if strings.HasPrefix(s.Region, prefix) {
			return partition
		}
	}
	return "aws"
}

// FormatECSARN returns the ARN of an ECS resource such as "cluster/shop".
func (s Scope) FormatECSARN(resource string) string {
	return sdk.ARN{Partition: s.Partition(), Service: "ecs", Region: s.Region, AccountID: s.Account, Resource: resource}.String()
}

// ParseScope returns the scope of the first value that is an ARN.
func ParseScope(values ...string) Scope {
	for _, value := range values {
		if !sdk.IsARN(value) {
			continue
		}
		if parsed, err := sdk.Parse(value); err == nil && parsed.AccountID != "" {
			return Scope{Account: parsed.AccountID, Region: parsed.Region}
		}
	}
	return Scope{}
}

// ParseName returns the last path segment of an ARN. A plain name is returned as it is.
func ParseName(nameOrARN string) string {
	return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:]
}

// ParseTargetGroupName returns NAME from "...:targetgroup/NAME/ID", or "" for anything else.
func ParseTargetGroupName(value string) string {
	parsed, err := sdk.Parse(value)
	parts := strings.Split(parsed.Resource, "/")
	if err != nil || parsed.Service != "elasticloadbalancing" || len(parts) != 3 || parts[0] != "targetgroup" {
		return ""
	}
	return parts[1]
}

// Service identifies an ECS service under both its short and its long ARN.
type Service struct {
	Scope
	Cluster string
	Name    string
}

// IsKnown reports whether the scope, the cluster and the name are all set.
func (s Service) IsKnown() bool { return s.Scope.IsKnown() && s.Cluster != "" && s.Name != "" }

func (s Service) String() string { return s.Key(s.Cluster + "/" + s.Name) }

// ParseServiceKey is the inverse of String.
func ParseServiceKey(key string) Service {
	scope, rest := ParseKey(key)
	cluster, name, _ := strings.Cut(rest, "/")
	return Service{scope, cluster, name}
}

// ScalingID returns the service's resource id in Application Auto Scaling.
func (s Service) ScalingID() string { return "service/" + s.Cluster + "/" + s.Name }

// ParseService reads a service ARN. A short ARN names no cluster, so cluster (a name or an ARN) supplies it.
func ParseService(value, cluster string) (Service, bool) {
	parsed, err := sdk.Parse(value)
	parts := strings.Split(parsed.Resource, "/")
	if err != nil || parsed.Service != "ecs" || parts[0] != "service" || len(parts) < 2 || len(parts) > 3 {
		return Service{}, false
	}
	service := Service{Scope{parsed.AccountID, parsed.Region}, ParseName(cluster), parts[len(parts)-1]}
	if len(parts) == 3 {
		service.Cluster = parts[1]
	} else if cluster == "" {
		service.Cluster = "default"
	}
	return service, service.IsKnown()
}

// Revision identifies a task definition. Number is 0 where only the family is named.
type Revision struct {
	Scope
	Family string
	Number int
}

// ParseRevision reads "family", "family:7" or either as an ARN. A bare name takes the given scope.
func ParseRevision(value string, scope Scope) Revision {
	if parsedScope := ParseScope(value); parsedScope.IsKnown() {
		scope = parsedScope
	}
	family, digits, _ := strings.Cut(ParseName(value), ":")
	number, err := strconv.Atoi(digits)
	if err != nil || number < 0 {
		number = 0
	}
	return Revision{Scope: scope, Family: family, Number: number}
}

// IsKnown reports whether the scope, the family and the revision number are all set.
func (r Revision) IsKnown() bool { return r.Scope.IsKnown() && r.Family != "" && r.Number > 0 }

// Name is "family:7", or the family alone.
func (r Revision) Name() string {
	if r.Number == 0 {
		return r.Family
	}
	return r.Family + ":" + strconv.Itoa(r.Number)
}

func (r Revision) String() string { return r.Key(r.Name()) }
