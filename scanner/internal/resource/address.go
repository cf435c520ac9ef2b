package resource

import (
	"encoding/json/jsontext"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Key is an instance key: none, a `count` index or a `for_each` key.
type Key struct {
	Kind KeyKind
	Text string
}

// KeyKind identifies the meta-argument that repeats a block.
type KeyKind uint8

// The kinds of key.
const (
	NoKey KeyKind = iota
	IndexKey
	NameKey
)

// UnmarshalJSONFrom reads a number or a string.
func (k *Key) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	*k = Key{}
	kind := decoder.PeekKind()
	if kind != '"' && kind != '0' {
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	*k = Key{NameKey, token.String()}
	if kind == '0' {
		k.Kind = IndexKey
	}
	return nil
}

// NewKey converts a known, unmarked string or number.
func NewKey(value cty.Value) (Key, bool) {
	switch {
	case !value.IsKnown() || value.IsNull():
		return Key{}, false
	case value.Type() == cty.String:
		return Key{NameKey, value.AsString()}, true
	case value.Type() == cty.Number:
		index, _ := value.AsBigFloat().Int64()
		return Key{IndexKey, strconv.FormatInt(index, 10)}, true
	}
	return Key{}, false
}

var templateEscapes = strings.NewReplacer("${", "$${", "%{", "%%{")

// String formats the key as in a Terraform address.
func (k Key) String() string {
	switch k.Kind {
	case IndexKey:
		return "[" + k.Text + "]"
	case NameKey:
		return "[" + templateEscapes.Replace(strconv.Quote(k.Text)) + "]"
	}
	return ""
}

// ModuleStep is one module call in the address of a module instance.
type ModuleStep struct {
	Name string
	Key  Key
}

// ParseModule splits an address such as `module.app["web"].module.service`. It returns false for anything else.
func ParseModule(address string) ([]ModuleStep, bool) {
	if address == "" {
		return nil, true
	}
	traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, false
	}
	var steps []ModuleStep
	for len(traversal) >= 2 {
		name, ok := traversal[1].(hcl.TraverseAttr)
		if !ok {
			return nil, false
		}
		step := ModuleStep{Name: name.Name}
		if traversal = traversal[2:]; len(traversal) > 0 {
			if index, keyed := traversal[0].(hcl.TraverseIndex); keyed {
				step.Key, _ = NewKey(index.Key)
				traversal = traversal[1:]
			}
		}
		steps = append(steps, step)
	}
	return steps, len(traversal) == 0
}

// FormatModuleAddress is the inverse of ParseModule.
func FormatModuleAddress(steps []ModuleStep) string {
	parts := make([]string, len(steps))
	for i, step := range steps {
		parts[i] = "module." + step.Name + step.Key.String()
	}
	return strings.Join(parts, ".")
}

// ConfigAddress returns the address without instance keys, as in a state's `dependencies`.
func (o *Object) ConfigAddress() string {
	if o.Module == "" && o.Key.Kind == NoKey {
		return o.Address
	}
	if !strings.Contains(o.Module, "[") {
		return FormatBlockAddress(o.Module, o.LocalAddress())
	}
	steps, _ := ParseModule(o.Module)
	for i := range steps {
		steps[i].Key = Key{}
	}
	return FormatBlockAddress(FormatModuleAddress(steps), o.LocalAddress())
}
