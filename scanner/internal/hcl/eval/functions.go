package eval

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"path"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/uuid"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"ecsaudit/internal/unknown"
)

// libraryFunctions maps Terraform's function names to implementations. The result of any other function is unknown.
var libraryFunctions = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "base64decode": encoding.Base64DecodeFunc, "base64encode": encoding.Base64EncodeFunc,
		"ceil": stdlib.CeilFunc, "chomp": stdlib.ChompFunc, "chunklist": stdlib.ChunklistFunc,
		"coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "csvdecode": stdlib.CSVDecodeFunc, "distinct": stdlib.DistinctFunc,
		"element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc, "floor": stdlib.FloorFunc, "format": stdlib.FormatFunc,
		"formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc, "join": stdlib.JoinFunc,
		"jsonencode": stdlib.JSONEncodeFunc, "keys": stdlib.KeysFunc, "lower": stdlib.LowerFunc, "max": stdlib.MaxFunc,
		"merge": stdlib.MergeFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "range": stdlib.RangeFunc,
		"regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc, "reverse": stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc,
		"setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "signum": stdlib.SignumFunc,
		"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc,
		"substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc,
		"trimspace": stdlib.TrimSpaceFunc, "trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc,
		"urlencode": encoding.URLEncodeFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tomap":    stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"cidrhost": cidr.HostFunc, "cidrnetmask": cidr.NetmaskFunc, "cidrsubnet": cidr.SubnetFunc, "cidrsubnets": cidr.SubnetsFunc,
		"md5": crypto.Md5Func, "sha1": crypto.Sha1Func, "sha256": crypto.Sha256Func, "sha512": crypto.Sha512Func, "uuidv5": uuid.V5Func,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc, "log": stdlib.LogFunc, "pow": stdlib.PowFunc,
		"yamlencode": yaml.YAMLEncodeFunc,

		// Terraform's versions of these differ from the library's, or the library has none.
		"length": newVariadicFunction(computeLength), "replace": newVariadicFunction(replaceSubstring), "one": newVariadicFunction(getSingleElement),
		"jsondecode": newVariadicFunction(decodeJSON), "yamldecode": newVariadicFunction(decodeYAML),
		"startswith": newStringPredicate(strings.HasPrefix), "endswith": newStringPredicate(strings.HasSuffix), "strcontains": newStringPredicate(strings.Contains),
		"alltrue": newFoldFunction(cty.True, stdlib.And), "anytrue": newFoldFunction(cty.False, stdlib.Or),
		"sum": newFoldFunction(cty.Zero, stdlib.Add), "index": newVariadicFunction(findIndex),
		"basename": newStringTransform(path.Base), "dirname": newStringTransform(path.Dir),
		"base64sha256": newStringTransform(func(text string) string {
			sum := sha256.Sum256([]byte(text))
			return base64.StdEncoding.EncodeToString(sum[:])
		}),
	}
})

var errInvalidArguments = errors.New("unsuitable arguments")

// newVariadicFunction returns a function that accepts any arguments. A panic in implementation, as on a missing argument,
// becomes the call's error.
func newVariadicFunction(implementation func([]cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(arguments []cty.Value, _ cty.Type) (cty.Value, error) { return implementation(arguments) },
	})
}

func newStringPredicate(predicate func(text, part string) bool) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.String}},
		Type:   function.StaticReturnType(cty.Bool),
		Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.BoolVal(predicate(arguments[0].AsString(), arguments[1].AsString())), nil
		},
	})
}

func newStringTransform(transform func(string) string) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
			return cty.StringVal(transform(arguments[0].AsString())), nil
		},
	})
}

// newFoldFunction returns a function that reduces a list with combine, beginning with start.
func newFoldFunction(start cty.Value, combine func(a, b cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.List(start.Type())}},
		Type:   function.StaticReturnType(start.Type()),
		Impl: func(arguments []cty.Value, _ cty.Type) (result cty.Value, err error) {
			result = start
			for _, element := range arguments[0].Elements() {
				if element.IsNull() && start.Type() == cty.Bool {
					element = cty.False
				}
				if result, err = combine(result, element); err != nil {
					break
				}
			}
			return result, err
		},
	})
}

func findIndex(arguments []cty.Value) (cty.Value, error) {
	for position, element := range arguments[0].Elements() {
		if equal := element.Equals(arguments[1]); !equal.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		} else if equal.True() {
			return position, nil
		}
	}
	return cty.NilVal, errInvalidArguments
}

func computeLength(arguments []cty.Value) (cty.Value, error) {
	switch value := arguments[0]; {
	case !value.IsKnown():
		return cty.UnknownVal(cty.Number), nil
	case value.Type() == cty.String && unknown.MayBeEmpty(value.AsString()):
		return cty.UnknownVal(cty.Number), nil
	case value.Type() == cty.String && unknown.HasPlaceholder(value.AsString()):
		return cty.UnknownVal(cty.Number).Refine().NotNull().NumberRangeLowerBound(cty.NumberIntVal(1), true).NewValue(), nil
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	default:
		return value.Length(), nil
	}
}

func replaceSubstring(arguments []cty.Value) (cty.Value, error) {
	text, err := convert.Convert(arguments[0], cty.String)
	if err != nil {
		return cty.NilVal, err
	}
	if pattern, ok := AsString(arguments[1]); ok && len(pattern) > 1 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
		return stdlib.RegexReplace(text, cty.StringVal(pattern[1:len(pattern)-1]), arguments[2])
	}
	return stdlib.Replace(text, arguments[1], arguments[2])
}

func getSingleElement(arguments []cty.Value) (cty.Value, error) {
	if !arguments[0].IsKnown() {
		return cty.DynamicVal, nil
	}
	elements := append(arguments[0].AsValueSlice(), cty.NullVal(cty.DynamicPseudoType))
	if len(elements) > 2 {
		return cty.NilVal, errInvalidArguments
	}
	return elements[0], nil
}

func decodeJSON(arguments []cty.Value) (cty.Value, error) {
	return decodeDocument(arguments[0], func(text string) (cty.Value, error) {
		return stdlib.JSONDecode(cty.StringVal(unknown.QuoteBarePlaceholders(text)))
	})
}

func decodeYAML(arguments []cty.Value) (cty.Value, error) {
	return decodeDocument(arguments[0], func(text string) (cty.Value, error) {
		if unknown.MayBeEmpty(text) { // the placeholder is the entire document, not one string in it
			text = unknown.EraseReferences(text)
		}
		return yaml.YAMLDecodeFunc.Call([]cty.Value{cty.StringVal(text)})
	})
}

// decodeDocument parses a string that may contain placeholders. A decoded string that is exactly one placeholder becomes an
// unknown value of any type.
func decodeDocument(argument cty.Value, parse func(string) (cty.Value, error)) (cty.Value, error) {
	text, ok := AsString(argument)
	if !ok {
		return cty.DynamicVal, nil
	}
	value, err := parse(text)
	if err != nil || !unknown.HasPlaceholder(text) {
		return value, err
	}
	return transformStrings(value, func(text string) cty.Value {
		switch text {
		case unknown.Placeholder:
			return cty.DynamicVal
		case unknown.SensitivePlaceholder:
			return cty.DynamicVal.Mark(sensitive)
		}
		return cty.StringVal(text)
	}), nil
}

func transformStrings(value cty.Value, transform func(string) cty.Value) cty.Value {
	changed, _ := cty.Transform(value, func(_ cty.Path, leaf cty.Value) (cty.Value, error) {
		if text, ok := AsString(leaf); ok {
			return transform(text).WithSameMarks(leaf), nil
		}
		return leaf, nil
	})
	return changed
}
