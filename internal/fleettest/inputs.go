package fleettest

import (
	"fmt"
	"maps"
	"strings"
)

// instance is a resource instance, independent of the input format.
type instance struct {
	module, resourceType, name string
	values                     object
	sensitive                  object
	dependencies               []string
}

func (i instance) address() string {
	return strings.TrimPrefix(i.module+"."+i.resourceType+"."+i.name, ".")
}

// buildInstances returns the target group, task definition and service of s. The service's task_definition is revision.
func (f *Fleet) buildInstances(s Service, revision int) []instance {
	module, name, prefix := "", s.Name, ""
	if f.ForEach {
		module, name, prefix = fmt.Sprintf("module.app[%q]", s.Name), "this", "module.app."
	}
	sensitive := object{}
	if s.Sensitive {
		sensitive["container_definitions"] = true
	}
	return []instance{
		{module, "aws_lb_target_group", name, object{"arn": s.targetGroupARN(), "id": s.targetGroupARN(), "name": s.Name, "target_type": "ip"}, object{}, nil},
		{module, "aws_ecs_task_definition", name, object{
			"arn": s.formatRevisionARN(1), "family": s.Name, "revision": 1, "network_mode": "awsvpc", "memory": "512",
			"container_definitions": encodeJSON([]object{s.Declared}),
		}, sensitive, nil},
		{module, "aws_ecs_service", name, object{
			"id": s.serviceARN(), "name": s.Name, "cluster": clusterARN, "task_definition": s.formatRevisionARN(revision), "desired_count": 2,
			"wait_for_steady_state": true, "deployment_circuit_breaker": []object{{"enable": true, "rollback": true}},
			"load_balancer": []object{{"target_group_arn": s.targetGroupARN(), "container_name": "app", "container_port": 8080}},
		}, object{}, []string{prefix + "aws_ecs_task_definition." + name, prefix + "aws_lb_target_group." + name}},
	}
}

func (f *Fleet) buildRawState() object {
	resources := []object{}
	for _, service := range f.Services {
		for _, current := range f.buildInstances(service, 1) {
			var paths [][]object
			for name := range current.sensitive {
				paths = append(paths, []object{{"type": "get_attr", "value": name}})
			}
			resources = append(resources, object{
				"module": current.module, "mode": "managed", "type": current.resourceType, "name": current.name,
				"instances": []object{{"attributes": current.values, "sensitive_attributes": paths, "dependencies": current.dependencies}},
			})
		}
	}
	return object{"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "fleet", "resources": resources}
}

func (f *Fleet) buildJSONState(refreshed bool) object {
	var resources, children []object
	for _, service := range f.Services {
		var moduleResources []object
		instances := f.buildInstances(service, map[bool]int{false: 1, true: service.runningRevision()}[refreshed])
		for _, current := range instances {
			moduleResources = append(moduleResources, object{
				"address": current.address(), "mode": "managed", "type": current.resourceType, "name": current.name,
				"values": current.values, "sensitive_values": current.sensitive, "depends_on": current.dependencies,
			})
		}
		if f.ForEach {
			children = append(children, object{"address": instances[0].module, "resources": moduleResources})
		} else {
			resources = append(resources, moduleResources...)
		}
	}
	return object{"format_version": "1.0", "values": object{"root_module": object{"resources": resources, "child_modules": children}}}
}

// buildPlan returns a plan that reverts each drifted service to revision 1, unless IgnoresTaskDefinition is true.
func (f *Fleet) buildPlan() object {
	var changes []object
	addChange := func(current instance, action string, before object) {
		changes = append(changes, object{
			"address": current.address(), "module_address": current.module, "mode": "managed", "type": current.resourceType, "name": current.name,
			"change": object{"actions": []string{action}, "before": before, "after": current.values, "after_sensitive": current.sensitive},
		})
	}
	for _, service := range f.Services {
		before := f.buildInstances(service, service.runningRevision())
		for i, current := range f.buildInstances(service, map[bool]int{false: 1, true: service.runningRevision()}[service.IgnoresTaskDefinition]) {
			addChange(current, map[bool]string{true: "no-op", false: "update"}[current.values["task_definition"] == before[i].values["task_definition"]], before[i].values)
		}
		for i := range f.UnrelatedResourceCount {
			policy := object{"name": service.Name, "policy": strings.Repeat(`{"Effect":"Allow","Action":"s3:GetObject"},`, 40)}
			addChange(instance{resourceType: "aws_iam_policy", name: fmt.Sprintf("%s_%d", service.Name, i), values: policy}, "no-op", policy)
		}
	}
	return object{"format_version": "1.2", "planned_values": object{}, "resource_changes": changes, "prior_state": f.buildJSONState(true), "errored": false}
}

func (f *Fleet) buildPulumiExport() object {
	types := []string{"aws:lb/targetGroup:TargetGroup", "aws:ecs/taskDefinition:TaskDefinition", "aws:ecs/service:Service"}
	var resources []object
	for _, service := range f.Services {
		urn := func(i int) string { return "urn:pulumi:prod::shop::" + types[i] + "::" + service.Name }
		for i, current := range f.buildInstances(service, 1) {
			inputs := maps.Clone(current.values) // the Pulumi reader also accepts Terraform's attribute names
			resource := object{"urn": urn(i), "type": types[i], "id": current.values["id"], "inputs": inputs}
			if i == 2 {
				resource["propertyDependencies"] = object{"taskDefinition": []string{urn(1)}}
				resource["ignoreChanges"] = map[bool][]string{true: {"taskDefinition"}}[service.IgnoresTaskDefinition]
			}
			resources = append(resources, resource)
		}
	}
	return object{"version": 3, "deployment": object{"resources": resources}}
}
