package document

import (
	"cmp"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// fillGroups sets TargetGroups to what the inputs contain about each group that the document names.
func (d *documentBuilder) fillGroups() {
	keys := slices.Concat(d.Declared.Service.Groups(), d.Running.Service.Groups())
	if service := d.Service; service != nil {
		for _, group := range service.Groups {
			keys = append(keys, group.Key)
		}
		if service.Configured != nil {
			keys = append(keys, model.ListGroups(*service.Configured)...)
		}
		if service.Before != nil {
			keys = append(keys, model.ListGroups(resource.ConvertAttachments(service.Before.LoadBalancers))...)
		}
	}
	d.TargetGroups = map[string]model.TargetGroup{}
	for _, key := range distinct.Sorted(keys) {
		d.TargetGroups[key] = d.describeGroup(key)
	}
}

func (d *documentBuilder) describeGroup(key string) model.TargetGroup {
	described := model.TargetGroup{Name: cmp.Or(arn.ParseTargetGroupName(key), model.ParseClassicName(key), key), Classic: model.ParseClassicName(key) != ""}
	if managed := d.inventory.FindGroup(d.Service, key); managed != nil {
		described.Name = cmp.Or(managed.Values.Name, described.Name)
		described.Resource, described.Planned = managed.Address, string(managed.Planned)
		described.TargetType, described.Forwarded = managed.Values.TargetType, managed.Forwarded
		described.Referenced = d.Service != nil && slices.Contains(d.Service.Groups, managed)
	}
	if d.inventory.AttachesGroup(key) {
		described.Forwarded = new(true)
	}
	return described
}
