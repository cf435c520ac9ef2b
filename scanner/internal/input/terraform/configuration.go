package terraform

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"ecsaudit/scanner/internal/resource"
)

type expression struct {
	References []string        `json:"references"`
	Constant   resource.Scalar `json:"constant_value"`
}

func (d *reader) readConfiguration() error {
	return d.VisitMembers(func(section string) (err error) {
		switch section {
		case "provider_config":
			return d.readProviders()
		case "root_module":
			d.stack.Configuration, err = d.readConfigModule()
			return err
		}
		return d.Skip()
	})
}

// readConfigModule reads a module of a plan's `configuration`, keeping only references.
func (d *reader) readConfigModule() (*resource.ConfigModule, error) {
	module := &resource.ConfigModule{
		Resources: map[string]resource.ConfigResource{}, Calls: map[string]resource.ConfigCall{}, Outputs: map[string][]string{},
		Blocks: map[string]resource.ConfigBlock{},
	}
	return module, d.VisitMembers(func(section string) error {
		switch section {
		case "resources":
			return d.VisitElements(func() error { return d.readConfigResource(module) })
		case "module_calls":
			return d.VisitMembers(func(name string) (err error) {
				module.Calls[name], module.Blocks["module."+name], err = d.readConfigCall()
				return err
			})
		case "outputs":
			return d.VisitMembers(func(name string) error {
				var output struct {
					Value     expression `json:"expression"`
					DependsOn []string   `json:"depends_on"`
				}
				err := d.Decode(&output)
				module.Outputs[name] = output.Value.References
				module.Blocks["output."+name] = resource.ConfigBlock{References: output.Value.References, DependsOn: output.DependsOn}
				return err
			})
		case "variables":
			return d.VisitMembers(func(name string) error {
				var variable tfjson.ConfigVariable
				err := d.Decode(&variable)
				if variable.Sensitive {
					module.SensitiveVariables = append(module.SensitiveVariables, name)
				}
				return err
			})
		}
		return d.Skip()
	})
}

func (d *reader) readConfigCall() (call resource.ConfigCall, block resource.ConfigBlock, err error) {
	call.Arguments = map[string][]string{}
	err = d.VisitMembers(func(section string) (err error) {
		switch section {
		case "module":
			call.Module, err = d.readConfigModule()
			call.Module.IsChild = true
			return err
		case "depends_on":
			return d.Decode(&block.DependsOn)
		case "count_expression", "for_each_expression":
			block.References, err = d.readReferences()
			return err
		case "expressions":
			return d.VisitMembers(func(name string) (err error) {
				call.Arguments[name], err = d.readReferences()
				return err
			})
		}
		return d.Skip()
	})
	return call, block, err
}

func (d *reader) readReferences() (references []string, err error) {
	if d.Peek() != '{' {
		return nil, d.Skip()
	}
	err = d.VisitMember("references", func() error { return d.Decode(&references) })
	return references, err
}

// configuredTypes are the non-workload types whose references are retained.
var configuredTypes = []string{"aws_ecs_task_set", "aws_ecs_task_definition"}

func (d *reader) readConfigResource(module *resource.ConfigModule) error {
	source := struct {
		resourceHeader
		Expressions jsontext.Value `json:"expressions"`
		Count       expression     `json:"count_expression"`
		ForEach     expression     `json:"for_each_expression"`
		DependsOn   []string       `json:"depends_on"`
	}{Expressions: d.expressions[:0]}
	err := d.Decode(&source)
	d.expressions = source.Expressions
	module.Blocks[source.newObject("").LocalAddress()] = resource.ConfigBlock{
		Expressions: source.Expressions.Clone(), References: append(source.Count.References, source.ForEach.References...), DependsOn: source.DependsOn,
	}
	kind := resource.FindWorkloadKind(source.Type)
	if err != nil || source.Mode == tfjson.DataResourceMode || kind == nil && !slices.Contains(configuredTypes, source.Type) {
		return err
	}
	var arguments struct {
		TaskDefinition expression `json:"task_definition"`
		NetworkMode    expression `json:"network_mode"`
		LoadBalancers  resource.Blocks[struct {
			Group    expression `json:"target_group_arn"`
			Advanced resource.Blocks[struct {
				Alternate expression `json:"alternate_target_group_arn"`
			}] `json:"advanced_configuration"`
		}] `json:"load_balancer"`
	}
	if json.Unmarshal(source.Expressions, &arguments, resource.LenientJSON) != nil {
		return nil //nolint:nilerr // references are one of several ways to link, and the others remain
	}
	if path := kind.Path("task_definition"); path != "task_definition" {
		arguments.TaskDefinition = expression{}
		_ = json.Unmarshal(resource.GetJSONPath(source.Expressions, path), &arguments.TaskDefinition, resource.LenientJSON) // it is absent from a dynamic block
	}
	linked := resource.ConfigResource{
		TaskDefinition: arguments.TaskDefinition.References,
		Literal:        arguments.TaskDefinition.Constant != "",
		ComputesMode:   len(arguments.NetworkMode.References) > 0,
	}
	for _, block := range arguments.LoadBalancers {
		linked.TargetGroups = slices.Concat(linked.TargetGroups, block.Group.References, block.Advanced.First().Alternate.References)
	}
	module.Resources[source.Type+"."+source.Name] = linked
	return nil
}
