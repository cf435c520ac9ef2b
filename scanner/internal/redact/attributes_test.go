package redact

import (
	"slices"
	"testing"
)

func TestOmitSensitive_SkipsUnexportedFields(t *testing.T) {
	type node struct {
		Role string `attribute:"role_arn"`
		next *node
	}
	original := &node{Role: "canary"}
	original.next = original
	redacted, attributes := OmitSensitive(original, Attributes{"role_arn"}.Has)
	if redacted.Role != "" || original.Role != "canary" || !slices.Equal(attributes, []string{"role_arn"}) {
		t.Errorf("copy has role %q, original has role %q, redacted attributes are %q", redacted.Role, original.Role, attributes)
	}
}
