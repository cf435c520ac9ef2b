package cloudformation

import (
	"cmp"
	"encoding/json/jsontext"
	"regexp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"go.yaml.in/yaml/v3"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
)

var (
	// revisionPattern matches the only values that are kept from a template, which can contain secrets.
	revisionPattern = regexp.MustCompile(`^(arn:[\w-]+:ecs:[\w-]+:\d{12}:task-definition/)?[\w-]+(:\d+)?$`)
	variablePattern = regexp.MustCompile(`\$\{[^}]*\}`)
)

// template is the part of a template that names task definitions.
type template struct {
	Resources map[string]struct {
		Properties struct {
			TaskDefinition    expression `yaml:"TaskDefinition"`
			TaskDefinitionArn expression `yaml:"TaskDefinitionArn"`
		} `yaml:"Properties"`
	} `yaml:"Resources"`
}

// expression is a literal, or a function in its long or its short form.
type expression struct{ *yaml.Node }

// UnmarshalYAML retains node, because the short form of an intrinsic function, such as !Ref, is a YAML tag.
func (e *expression) UnmarshalYAML(node *yaml.Node) error {
	e.Node = node
	return nil
}

// fetchTemplate ignores parse errors, whose messages may contain a secret.
func (s *stackSearch) fetchTemplate(id string) (parsed template, err error) {
	output, err := s.client.GetTemplate(s.Context, &sdk.GetTemplateInput{StackName: &id, TemplateStage: types.TemplateStageProcessed})
	if err != nil {
		return parsed, err
	}
	body := jsontext.Value(optional.Value(output.TemplateBody))
	_ = body.Format() // this makes any JSON valid YAML, and leaves YAML alone
	_ = yaml.Unmarshal(body, &parsed)
	return parsed, nil
}

// templateEvaluator evaluates the expressions of one stack. An unsupported expression gives unknown.Placeholder.
type templateEvaluator struct {
	search *stackSearch
	stack  *stack
	// err is the error of the first call that failed.
	err error
}

func (e *templateEvaluator) evaluateNode(node *yaml.Node) string {
	if node == nil {
		return unknown.Placeholder
	}
	function, argument := strings.TrimPrefix(node.Tag, "!"), node
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Tag == "!!map" {
		function, argument = strings.TrimPrefix(node.Content[0].Value, "Fn::"), node.Content[1]
	}
	parts := argument.Content
	switch isPair := argument.Kind == yaml.SequenceNode && len(parts) == 2; {
	case node.Tag == "!!str", node.Tag == "!!int":
		return node.Value
	case function == "GetAtt" && isPair:
		return e.resolveName(parts[0].Value + "." + parts[1].Value)
	case function == "Ref", function == "GetAtt":
		return e.resolveName(argument.Value)
	case function == "Sub" && argument.Kind == yaml.ScalarNode:
		return variablePattern.ReplaceAllStringFunc(argument.Value, func(name string) string { return e.resolveName(strings.Trim(name, "${}")) })
	case function == "Join" && isPair && parts[1].Tag == "!!seq":
		var values []string
		for _, part := range parts[1].Content {
			values = append(values, e.evaluateNode(part))
		}
		return strings.Join(values, parts[0].Value)
	case function == "ImportValue":
		return e.resolveImport(argument)
	}
	return unknown.Placeholder
}

func (e *templateEvaluator) resolveImport(argument *yaml.Node) string {
	untagged := *argument
	if untagged.Tag == "!ImportValue" {
		untagged.Tag = map[yaml.Kind]string{yaml.ScalarNode: "!!str", yaml.MappingNode: "!!map"}[untagged.Kind]
	}
	name := e.evaluateNode(&untagged)
	exportValues, err := e.search.getExports()
	e.err = cmp.Or(e.err, err)
	return cmp.Or(exportValues[name], unknown.Placeholder)
}

// resolveName returns a parameter, a resource's id, a task definition's ARN, or an output of a nested stack.
func (e *templateEvaluator) resolveName(name string) string {
	scope := e.search.Scope
	if pseudoValue := map[string]string{
		"AWS::AccountId": scope.Account, "AWS::Region": scope.Region, "AWS::Partition": scope.Partition(), "AWS::StackName": e.stack.name,
	}[name]; pseudoValue != "" {
		return pseudoValue
	}
	logicalID, attribute, _ := strings.Cut(name, ".")
	for _, resource := range e.stack.resources {
		switch output, isOutput := strings.CutPrefix(attribute, "Outputs."); {
		case resource.logicalID != logicalID:
		case attribute == "", attribute == "TaskDefinitionArn" && resource.resourceType == definitionType:
			return cmp.Or(resource.physicalID, unknown.Placeholder)
		case isOutput && resource.resourceType == "AWS::CloudFormation::Stack" && resource.physicalID != "":
			return e.resolveOutput(resource.physicalID, output)
		}
	}
	described, err := e.stack.getDescription()
	e.err = cmp.Or(e.err, err)
	for _, parameter := range described.Parameters {
		if optional.Value(parameter.ParameterKey) == name {
			return optional.Value(cmp.Or(parameter.ResolvedValue, parameter.ParameterValue))
		}
	}
	return unknown.Placeholder
}

func (e *templateEvaluator) resolveOutput(nestedStack, name string) string {
	described, err := e.search.describeStack(nestedStack)
	e.err = cmp.Or(e.err, err)
	for _, output := range described.Outputs {
		if optional.Value(output.OutputKey) == name {
			return optional.Value(output.OutputValue)
		}
	}
	return unknown.Placeholder
}
