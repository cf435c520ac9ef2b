package resource

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var (
	// defaultValues maps an attribute path to the value that is equivalent to null.
	defaultValues = map[string]string{"deployment_controller.type": "ECS", "propagate_tags": "NONE", "scheduling_strategy": "REPLICA"}
	// quantitySuffixes are the suffixes of the attribute paths where 0 differs from null. Elsewhere the provider writes 0 for null.
	quantitySuffixes = []string{"count", "percent", "weight", "capacity"}
)

// AttributeChange is the values at one attribute path before and after an apply. They may be sensitive.
type AttributeChange struct {
	// Path is dotted, without indexes. The provider's default tags are under "tags".
	Path string
	// Before and After have one value for each element of a list or repeated block.
	Before, After []AttributeValue
	// WasBlock is true if Path had nested attributes before the apply.
	WasBlock bool
}

// AttributeValue is a primitive value, or an unknown value of any type.
type AttributeValue struct {
	Text              string
	IsString, Unknown bool
}

// IsUnknown reports whether some value in After is unknown until the apply.
func (c AttributeChange) IsUnknown() bool {
	return slices.ContainsFunc(c.After, func(value AttributeValue) bool { return value.Unknown })
}

// DiffAttributes lists the paths at which before and after differ, sorted. Null, empty and default values are equal.
func DiffAttributes(before, after jsontext.Value, unknown Paths) (changes []AttributeChange) {
	beforeValues, afterValues := flattenAttributes(before, nil), flattenAttributes(after, unknown)
	var unknownBlocks []string
	for path, values := range afterValues {
		if len(values) == 1 && values[0].Unknown {
			unknownBlocks = append(unknownBlocks, path)
		}
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(beforeValues)), maps.Keys(afterValues))
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for _, path := range paths {
		change := AttributeChange{Path: path, Before: beforeValues[path], After: afterValues[path]}
		inUnknownBlock := slices.ContainsFunc(unknownBlocks, func(block string) bool { return strings.HasPrefix(path, block+".") })
		equal := slices.EqualFunc(change.Before, change.After, func(a, b AttributeValue) bool { return a.Text == b.Text })
		if inUnknownBlock || equal || isDefault(path, change.Before) && isDefault(path, change.After) {
			continue
		}
		change.WasBlock = change.IsUnknown() &&
			slices.ContainsFunc(paths, func(nested string) bool { return strings.HasPrefix(nested, path+".") && beforeValues[nested] != nil })
		changes = append(changes, change)
	}
	return changes
}

// ListStrings returns the string values in a resource's attributes, at any depth.
func ListStrings(attributes jsontext.Value) (texts []string) {
	for _, values := range flattenAttributes(attributes, nil) {
		for _, value := range values {
			if value.IsString {
				texts = append(texts, value.Text)
			}
		}
	}
	return texts
}

// diffUpdate sets Changed and TagsOnly from the attributes before and after an update.
func (i *Instance) diffUpdate() {
	changes := DiffAttributes(i.Before, i.After, i.Unknown)
	i.TagsOnly = len(changes) > 0 || i.Unknown.Contains("tags_all")
	for _, change := range changes {
		isTag := Paths{change.Path}.Contains("tags")
		if i.TagsOnly = i.TagsOnly && isTag; !isTag && !change.IsUnknown() {
			i.Changed = append(i.Changed, change.Path)
		}
	}
}

func isDefault(path string, values []AttributeValue) bool {
	if len(values) != 1 || values[0].Unknown {
		return len(values) == 0
	}
	text := values[0].Text
	isQuantity := slices.ContainsFunc(quantitySuffixes, func(suffix string) bool { return strings.HasSuffix(path, suffix) })
	return text == "false" || text == "0" && !isQuantity || text == defaultValues[path]
}

// flatAttributes maps a dotted path, without indexes, to its values.
type flatAttributes map[string][]AttributeValue

func flattenAttributes(raw jsontext.Value, unknown Paths) flatAttributes {
	var decoded map[string]any
	_ = json.Unmarshal(raw, &decoded, LenientJSON) // raw is empty before a resource is created
	if allTags, _ := decoded["tags_all"].(map[string]any); len(allTags) > 0 && !unknown.Contains("tags_all") {
		decoded["tags"] = allTags
	}
	delete(decoded, "tags_all")
	flat := flatAttributes{}
	flat.add("", "", decoded, slices.DeleteFunc(slices.Clone(unknown), func(path string) bool { return strings.HasPrefix(path, "tags_all") }))
	return flat
}

// add records decoded under path. indexedPath is the same path with the indexes that the paths in unknown have.
func (a flatAttributes) add(path, indexedPath string, decoded any, unknown Paths) {
	if slices.Contains(unknown, indexedPath) {
		a[path] = append(a[path], AttributeValue{Unknown: true})
		return
	}
	joinPath := func(parent, step string) string { return strings.TrimPrefix(parent+"."+step, ".") }
	switch typed := decoded.(type) {
	case map[string]any:
		for _, unknownPath := range unknown { // a plan omits an unknown attribute
			rest, isNested := strings.CutPrefix("."+unknownPath, strings.TrimSuffix("."+indexedPath, ".")+".")
			if _, listed := typed[rest]; isNested && !listed && !strings.Contains(rest, ".") {
				a.add(joinPath(path, rest), unknownPath, nil, unknown)
			}
		}
		for name, member := range typed {
			a.add(joinPath(path, name), joinPath(indexedPath, name), member, unknown)
		}
	case []any:
		first := len(a[path])
		for i, element := range typed {
			a.add(path, joinPath(indexedPath, strconv.Itoa(i)), element, unknown)
		}
		slices.SortFunc(a[path][first:], func(x, y AttributeValue) int { return cmp.Compare(x.Text, y.Text) }) // lists of ids are sets
	case string:
		if typed != "" {
			a[path] = append(a[path], AttributeValue{Text: typed, IsString: true})
		}
	case float64:
		a[path] = append(a[path], AttributeValue{Text: strconv.FormatFloat(typed, 'f', -1, 64)})
	case bool:
		a[path] = append(a[path], AttributeValue{Text: strconv.FormatBool(typed)})
	}
}
