package resource

import (
	"bytes"
	"encoding/json/jsontext"
)

// ConfigModule is the part of a plan's `configuration` that links services to other resources.
type ConfigModule struct {
	// Resources holds the ECS services, task sets and task definitions, by address within the module.
	Resources map[string]ConfigResource
	Calls     map[string]ConfigCall
	// Outputs maps an output to its references.
	Outputs map[string][]string
	// Blocks holds the references of each resource, data source, module call and output, by its name in ReferenceGraph.
	Blocks map[string]ConfigBlock
	// IsChild is false for the root module.
	IsChild bool
	// SensitiveVariables names the variables that are marked sensitive.
	SensitiveVariables []string
}

// ConfigResource holds the references of a resource's arguments.
type ConfigResource struct {
	TaskDefinition []string
	TargetGroups   []string
	// Literal is true when task_definition is a constant.
	Literal bool
	// ComputesMode is true if network_mode has a reference.
	ComputesMode bool
}

// ConfigCall is a module call.
type ConfigCall struct {
	// Arguments maps an argument to its references.
	Arguments map[string][]string
	Module    *ConfigModule
}

// SensitiveStrings lists the strings in a plan's sensitive root variables, at any depth.
func (s *Stack) SensitiveStrings() []string {
	if s.Configuration == nil {
		return nil
	}
	var values []string
	for _, name := range s.Configuration.SensitiveVariables {
		decoder := jsontext.NewDecoder(bytes.NewReader(s.Variables[name]), jsontext.AllowInvalidUTF8(true))
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			containerKind, position := decoder.StackIndex(decoder.StackDepth())
			if isKey := containerKind == '{' && position%2 == 1; token.Kind() == '"' && !isKey && token.String() != "" {
				values = append(values, token.String())
			}
		}
	}
	return values
}
