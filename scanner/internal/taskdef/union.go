package taskdef

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// unionMembers lists the members of each union that a task definition can hold. The SDK represents a union as an
// interface, and each member as a struct named UNIONMemberTAG with one field, Value.
var unionMembers = map[reflect.Type][]reflect.Type{
	reflect.TypeFor[types.SharingStrategy](): {reflect.TypeFor[types.SharingStrategyMemberNvidiaMps]()},
}

// UnionOptions encode and decode the unions in unionMembers as the ECS API does: {"TAG": VALUE}.
var UnionOptions = json.JoinOptions(
	json.WithMarshalers(json.MarshalToFunc(marshalUnion[types.SharingStrategy])),
	json.WithUnmarshalers(json.UnmarshalFromFunc(unmarshalUnion[types.SharingStrategy])),
)

func getMemberTag(memberType reflect.Type) string {
	_, tag, _ := strings.Cut(memberType.Name(), "Member")
	return toAPIName(tag)
}

// splitUnion returns the tag and the value of member. A member that the SDK does not know has an empty value,
// because its bytes cannot be checked for secrets.
func splitUnion(member any) (tag string, value reflect.Value) {
	if unknown, ok := member.(*types.UnknownUnionMember); ok {
		return unknown.Tag, reflect.ValueOf(struct{}{})
	}
	wrapper := reflect.ValueOf(member).Elem()
	return getMemberTag(wrapper.Type()), wrapper.FieldByName("Value")
}

func marshalUnion[U any](encoder *jsontext.Encoder, member U) error {
	tag, value := splitUnion(member)
	return json.MarshalEncode(encoder, map[string]any{tag: value.Interface()})
}

func unmarshalUnion[U any](decoder *jsontext.Decoder, union *U) error {
	var values map[string]jsontext.Value
	if err := json.UnmarshalDecode(decoder, &values); err != nil {
		return err
	}
	for tag, value := range values {
		if value.Kind() == 'n' {
			continue
		}
		*union = any(&types.UnknownUnionMember{Tag: tag}).(U)
		for _, memberType := range unionMembers[reflect.TypeFor[U]()] {
			// Earlier snapshots have the key "Value" instead of the tag of the union's first member.
			if strings.EqualFold(tag, getMemberTag(memberType)) || tag == "Value" {
				member := reflect.New(memberType)
				*union = member.Interface().(U)
				return json.Unmarshal(value, member.Elem().FieldByName("Value").Addr().Interface(), decoder.Options())
			}
		}
	}
	return nil
}
