package resource

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ReferenceGraph lists the references of the blocks of one module. It comes from the HCL or from a plan's `configuration`. Names and references are
// dotted, without instance keys.
type ReferenceGraph interface {
	// Names lists the resources, data sources, "module.NAME" and "output.NAME".
	Names() []string
	// References returns the references of name, which is an element of Names or "local.NAME". For a module call they come from depends_on, count and
	// for_each. complete is false if some references may be missing.
	References(name string) (references []string, complete bool)
	// ArgumentReferences returns the references in one argument of block, which is one of Names or "var.NAME".
	ArgumentReferences(block, argument string) []string
	// Module returns the module that is called, or nil if it cannot be read.
	Module(call string) ReferenceGraph
}

// ConfigBlock is one block of a plan's `configuration`.
type ConfigBlock struct {
	// Expressions is decoded on demand, because few scans need it.
	Expressions           jsontext.Value
	References, DependsOn []string
}

var instanceKey = regexp.MustCompile(`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`)

// StripInstanceKeys removes the instance keys from an address or a reference.
func StripInstanceKeys(reference string) string {
	if !strings.Contains(reference, "[") {
		return reference
	}
	return instanceKey.ReplaceAllString(reference, "")
}

// Names implements ReferenceGraph.
func (m *ConfigModule) Names() []string { return slices.Collect(maps.Keys(m.Blocks)) }

// References implements ReferenceGraph. A plan omits locals and dynamic blocks. Child modules commonly use dynamic blocks, so the references of their
// resources are reported as incomplete.
func (m *ConfigModule) References(name string) (references []string, complete bool) {
	block, found := m.Blocks[name]
	references = NormalizeReferences(block.References)
	for _, reference := range block.DependsOn {
		references = append(references, StripInstanceKeys(reference))
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(block.Expressions), LenientJSON)
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if within, position := decoder.StackIndex(decoder.StackDepth()); within != '{' || position%2 == 0 {
			continue
		}
		switch token.String() {
		case "constant_value":
			_ = decoder.SkipValue() // the format has validated it
		case "references":
			var listed []string
			_ = json.UnmarshalDecode(decoder, &listed) // fails for an argument that is named "references"
			references = append(references, NormalizeReferences(listed)...)
		}
	}
	return references, found && (!m.IsChild || len(block.Expressions) == 0)
}

// ArgumentReferences implements ReferenceGraph for the arguments of module calls and the values of outputs.
func (m *ConfigModule) ArgumentReferences(block, argument string) []string {
	if call, isCall := strings.CutPrefix(block, "module."); isCall {
		return NormalizeReferences(m.Calls[call].Arguments[argument])
	}
	if output, isOutput := strings.CutPrefix(block, "output."); isOutput && argument == "value" {
		return NormalizeReferences(m.Outputs[output])
	}
	return nil
}

// Module implements ReferenceGraph.
func (m *ConfigModule) Module(call string) ReferenceGraph {
	if called := m.Calls[call].Module; called != nil {
		return called
	}
	return nil
}

// NormalizeReferences removes instance keys, and the prefixes that a plan lists after each reference:
// "module.a" would mean all of that module.
func NormalizeReferences(listed []string) (references []string) {
	previous := ""
	for _, reference := range listed {
		if !strings.HasPrefix(previous, reference+".") && !strings.HasPrefix(previous, reference+"[") {
			references = append(references, StripInstanceKeys(reference))
		}
		previous = reference
	}
	return references
}
