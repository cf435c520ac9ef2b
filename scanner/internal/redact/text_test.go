package redact

import (
	"reflect"
	"testing"

	"ecsaudit/internal/filltest"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/model"
)

func TestDocument_EveryStringIsClassified(t *testing.T) {
	document := &model.Document{}
	filltest.Filler{Text: func(path string) string { return path }}.Fill(t, reflect.ValueOf(document).Elem())
	for _, field := range filltest.ListChangedFields(document, ApplyAliases(Aliases{}, document)) {
		t.Errorf("%s needs a `text` tag", field)
	}
}

func TestApplyAliases_RedactsUnclassifiedFields(t *testing.T) {
	type nested struct{ Note string }
	type record struct {
		Status   string  `text:"fixed"`
		Nested   *nested `attribute:"block"`
		Values   []string
		Mistyped string `text:"public"`
	}
	original := record{"ACTIVE", &nested{"canary"}, []string{"canary"}, "canary"}
	expected := record{"ACTIVE", &nested{unclassifiedPlaceholder}, []string{unclassifiedPlaceholder}, unclassifiedPlaceholder}
	if actual := ApplyAliases(Aliases{}, original); !reflect.DeepEqual(actual, expected) {
		t.Errorf("the copy is %+v, expected %+v", actual, expected)
	}
	if !containsText(reflect.ValueOf(original), nameText, needsRedaction) || containsText(reflect.ValueOf(record{Status: "ACTIVE"}), nameText, needsRedaction) {
		t.Error("needsRedaction must be true only for the record with an unclassified value")
	}
}

func TestCopyText_TransformsPartlyKnownText(t *testing.T) {
	if actual := copyText(unknown.Text("canary"), func(string, string) string { return "alias" }); actual != "alias" {
		t.Errorf("the copy is %q, expected the result of transform", actual)
	}
}
