package awstest

import "slices"

// findStack returns the stack that matches the StackName (a name or ID) or PhysicalResourceId parameter.
func (r request) findStack() (wireObject, error) {
	name, physicalID := r.form.Get("StackName"), r.form.Get("PhysicalResourceId")
	for _, stack := range r.fixture.Stacks {
		if name == stack.lookupString("StackId") || name == stack.lookupString("StackName") || slices.Contains(collectValues(stack.lookupObjects("Resources"), "PhysicalResourceId"), any(physicalID)) {
			return stack, nil
		}
	}
	return nil, newClientError("ValidationError", "Stack for "+name+physicalID+" does not exist")
}

func listStacks(r request) (any, error) {
	var summaries []wireObject
	for _, stack := range r.fixture.Stacks {
		if slices.Contains(r.parseMembers("StackStatusFilter"), stack.lookupString("StackStatus")) {
			summaries = append(summaries, stack.omitKeys("Resources", "Template", "Parameters", "Outputs"))
		}
	}
	return paginate(r.fixture, "StackSummaries", summaries, r.form.Get("NextToken"), "NextToken"), nil
}

func describeStacks(r request) (any, error) {
	stack, err := r.findStack()
	return wireObject{"Stacks": []wireObject{stack.omitKeys("Resources", "Template")}}, err
}

func listStackResources(r request) (any, error) {
	stack, err := r.findStack()
	return paginate(r.fixture, "StackResourceSummaries", stack.lookupObjects("Resources"), r.form.Get("NextToken"), "NextToken"), err
}

// describeStackResources returns the first 100 resources with no truncation marker, as AWS does.
func describeStackResources(r request) (any, error) {
	stack, err := r.findStack()
	var resources []wireObject
	for _, resource := range stack.lookupObjects("Resources") {
		resource = resource.omitKeys()
		resource["StackId"], resource["StackName"] = stack["StackId"], stack["StackName"]
		resources = append(resources, resource)
	}
	return wireObject{"StackResources": resources[:min(100, len(resources))]}, err
}

func getTemplate(r request) (any, error) {
	stack, err := r.findStack()
	return wireObject{"TemplateBody": stack.lookupString("Template")}, err
}

func listExports(r request) (any, error) {
	var exports []wireObject
	for _, stack := range r.fixture.Stacks {
		for _, output := range stack.lookupObjects("Outputs") {
			if name := output.lookupString("ExportName"); name != "" {
				exports = append(exports, wireObject{"Name": name, "Value": output["OutputValue"]})
			}
		}
	}
	return paginate(r.fixture, "Exports", exports, r.form.Get("NextToken"), "NextToken"), nil
}
