package link

import (
	"slices"

	"ecsaudit/scanner/internal/depgraph"
	"ecsaudit/scanner/internal/resource"
)

// valueSources describes the sources of a value in a plan's configuration, which omits locals and function calls.
type valueSources struct {
	// addresses holds the configuration addresses of resources.
	addresses []string
	// usesLookup is true if a data source reads the value from AWS.
	usesLookup bool
	// usesRemoteState is true if the value is an output of another state.
	usesRemoteState bool
	// usesInstanceKey is true if each.key or count.index selects an instance.
	usesInstanceKey bool
	// isIncomplete is true if the value has a source that the plan does not show.
	isIncomplete bool
}

// lookupTypes are the data sources from which a service can read the revision that CI deployed.
var lookupTypes = []string{
	"aws_ecs_task_definition", "aws_ecs_service", "aws_ecs_container_definition", "aws_ssm_parameter", "aws_s3_object",
	"aws_lambda_invocation", "aws_dynamodb_table_item", "external", "http", "awscc_ecs_task_definition", "awscc_ecs_service", "awscc_ssm_parameter",
}

var remoteStateTypes = []string{"terraform_remote_state", "tfe_outputs"}

// findConfigResource returns the entry of object in the plan's configuration.
func (l *linker) findConfigResource(object *resource.Object) (entry resource.ConfigResource, found bool) {
	steps, _ := resource.ParseModule(object.Module)
	module := l.input.Stack.Configuration
	for _, step := range steps {
		if module != nil {
			module = module.Calls[step.Name].Module
		}
	}
	if module != nil {
		entry, found = module.Resources[object.LocalAddress()]
	}
	return entry, found
}

// traceReferences follows references, which belong to the configuration entry of object, to their sources.
func (l *linker) traceReferences(object *resource.Object, references []string) (sources valueSources) {
	if l.graph == nil {
		l.graph = depgraph.New(l.input.Stack.Configuration)
	}
	block := l.graph.FindNode(object.ConfigAddress())
	depgraph.Walk(block.Module.ResolveReferences(block.Name, resource.NormalizeReferences(references)), func(node depgraph.Node) []depgraph.Node {
		switch node.Kind {
		case depgraph.Resource:
			sources.addresses = append(sources.addresses, node.Address())
		case depgraph.DataSource:
			sources.usesLookup = sources.usesLookup || slices.Contains(lookupTypes, node.Type())
			sources.usesRemoteState = sources.usesRemoteState || slices.Contains(remoteStateTypes, node.Type())
			sources.isIncomplete = true
		case depgraph.Variable, depgraph.Output, depgraph.Argument:
		default:
			sources.usesInstanceKey = sources.usesInstanceKey || node.Kind == depgraph.InstanceKey
			sources.isIncomplete = true
		}
		return node.ListSources()
	})
	return sources
}
