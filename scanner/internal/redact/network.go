package redact

import (
	"encoding/json/jsontext"
	"regexp"
	"slices"
	"strings"

	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
)

var networkIDPattern = regexp.MustCompile(`\b(vpc|subnet|sg|rtb|igw|nat|vpce|pl)-[0-9a-f]+\b`)

type networkResource struct {
	ID    string `json:"id"`
	Group string `json:"security_group_id"`
	Table string `json:"route_table_id"`
	// Others may contain the ids of other network resources.
	Others map[string]jsontext.Value `json:",embed"`
}

// HasSensitiveValue reports whether a network resource has a sensitive value other than a tag or a description.
func HasSensitiveValue(object *resource.Object) bool {
	return slices.ContainsFunc(object.Sensitive, func(path string) bool {
		return !strings.HasPrefix(path, "tags") && !strings.HasSuffix(path, "description")
	})
}

// ListNetworkIDs returns the sorted ids of the network resources whose id or other values are sensitive.
func (r *Redactor) ListNetworkIDs(inventory *link.Inventory) (ids []string) {
	for _, service := range inventory.Services {
		sensitive := r.ServiceAttributes(service)
		for _, values := range []*resource.Service{service.Values, service.Before, service.Recorded} {
			network := optional.Value(values).Network.First()
			if sensitive.Has("network_configuration.subnets") {
				ids = append(ids, network.Subnets...)
			}
			if sensitive.Has("network_configuration.security_groups") {
				ids = append(ids, network.SecurityGroups...)
			}
		}
	}
	for _, input := range inventory.Inputs {
		for _, instance := range resource.ListNetworkInstances(input.Stack) {
			if !HasSensitiveValue(instance.Object) {
				continue
			}
			part, _ := resource.Decode[networkResource](instance) // a resource without an id does not exist in AWS
			for _, values := range []networkResource{optional.Value(part.Values), optional.Value(part.Before)} {
				ids = append(ids, values.ID, values.Group, values.Table)
				for attribute, value := range values.Others {
					if instance.Sensitive.Contains(attribute) {
						ids = append(ids, networkIDPattern.FindAllString(string(value), -1)...)
					}
				}
			}
		}
	}
	return slices.DeleteFunc(distinct.Sorted(ids), func(id string) bool { return id == "" })
}
