package eval

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/resource"
)

// EncodeJSON encodes value, with a placeholder for each unknown part.
func EncodeJSON(value cty.Value) jsontext.Value {
	unmarked, _ := replaceUnknowns(value).UnmarkDeep()
	encoded, err := ctyjson.SimpleJSONValue{Value: unmarked}.MarshalJSON()
	if err != nil { // infinity
		return jsontext.Value(`"` + unknown.Placeholder + `"`)
	}
	return encoded
}

// DecodeAttribute decodes an attribute of a state or plan. An absent attribute is null.
func DecodeAttribute(raw jsontext.Value) cty.Value {
	if len(raw) == 0 {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	value := DecodeJSON(raw)
	// A raw state wraps the value of an attribute with a dynamic type.
	if kind := value.Type(); kind.IsObjectType() && value.LengthInt() == 2 && kind.HasAttribute("type") && kind.HasAttribute("value") {
		return value.GetAttr("value")
	}
	return value
}

// DecodeJSON decodes raw. Invalid JSON is an unknown value.
func DecodeJSON(raw jsontext.Value) cty.Value {
	var decoded any
	if json.Unmarshal(raw, &decoded, resource.LenientJSON) != nil {
		return cty.DynamicVal
	}
	return convertDecodedJSON(decoded)
}

func convertDecodedJSON(decoded any) cty.Value {
	switch typed := decoded.(type) {
	case string:
		return cty.StringVal(typed)
	case float64:
		return cty.NumberFloatVal(typed)
	case bool:
		return cty.BoolVal(typed)
	case []any:
		elements := make([]cty.Value, len(typed))
		for i, element := range typed {
			elements[i] = convertDecodedJSON(element)
		}
		return cty.TupleVal(elements)
	case map[string]any:
		attributes := make(map[string]cty.Value, len(typed))
		for name, attribute := range typed {
			attributes[name] = convertDecodedJSON(attribute)
		}
		return cty.ObjectVal(attributes)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}
