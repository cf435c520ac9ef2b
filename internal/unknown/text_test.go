package unknown

import (
	"path"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
)

const secretPrefix = "arn:aws:secretsmanager:us-east-1:123456789012:secret:"

var (
	newSecret        = secretPrefix + "shop/db-" + NewGeneratedSymbol('a', 6)
	otherNewSecret   = secretPrefix + "shop/db-" + NewGeneratedSymbol('b', 6)
	inUnknownAccount = "arn:aws:secretsmanager:us-east-1:" + NewNameSymbol('c', 12) + ":secret:shop/db-" + NewGeneratedSymbol('a', 6)
	inUnknownRegion  = "arn:aws:secretsmanager:" + NewNameSymbol('r', 0) + ":123456789012:secret:shop/db"
	idReference      = Text(NewReference(IdentifierReference, 0))
)

func TestText_ClassifiesUnknownParts(t *testing.T) {
	type predicates struct{ isKnown, hasPlaceholder, isTraceable, isSymbolic, hasNameSymbol bool }
	for text, expected := range map[Text]predicates{
		"":                          {isKnown: true, isTraceable: true},
		"é𝄞":                        {isKnown: true, isTraceable: true},
		"a" + Placeholder:           {hasPlaceholder: true},
		SensitivePlaceholder:        {hasPlaceholder: true},
		idReference:                 {hasPlaceholder: true, isTraceable: true},
		newSecret:                   {isTraceable: true, isSymbolic: true},
		inUnknownRegion:             {isTraceable: true, isSymbolic: true, hasNameSymbol: true},
		newSecret + Placeholder:     {hasPlaceholder: true},
		Text(string(anonymousRune)): {hasPlaceholder: true},
	} {
		if actual := (predicates{text.IsKnown(), text.HasPlaceholder(), text.IsTraceable(), text.IsSymbolic(), text.HasNameSymbol()}); actual != expected {
			t.Errorf("%q: got %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestText_Comparisons(t *testing.T) {
	for _, test := range []struct {
		left, right            Text
		equals, matchesLiteral Truth
		mayEqual               bool
	}{
		{"a", "a", Yes, Yes, true},
		{"a", "b", No, No, false},
		{Placeholder, Placeholder, Maybe, Maybe, true},
		{idReference, idReference, Yes, Yes, true},
		{idReference, "sg-1", Maybe, Maybe, true},
		{"sg-" + Placeholder, "vpc-1", Maybe, No, false},
		{Placeholder + "-a", "x-b", Maybe, No, false},
		{newSecret, newSecret, Yes, Yes, true},
		{newSecret, otherNewSecret, No, No, true},
		{newSecret, secretPrefix + "shop/db-AbCdEf", No, Maybe, true},
		{"a", "*", No, No, false},
	} {
		if actual := test.left.Equals(test.right); actual != test.equals {
			t.Errorf("%q.Equals(%q) = %d, expected %d", test.left, test.right, actual, test.equals)
		}
		if actual := test.left.MatchesLiteral(test.right); actual != test.matchesLiteral {
			t.Errorf("%q.MatchesLiteral(%q) = %d, expected %d", test.left, test.right, actual, test.matchesLiteral)
		}
		if actual := test.left.MayEqual(test.right); actual != test.mayEqual {
			t.Errorf("%q.MayEqual(%q) = %t", test.left, test.right, actual)
		}
	}
}

func TestMatchesPattern_PartlyUnknownARNs(t *testing.T) {
	for _, test := range []struct {
		pattern, text Text
		expected      Truth
	}{
		{newSecret, newSecret, Yes},
		{otherNewSecret, newSecret, No},
		{secretPrefix + "shop/*", newSecret, Yes},
		{secretPrefix + "shop/db-??????", newSecret, Yes},
		{secretPrefix + "shop/db", newSecret, No},
		{secretPrefix + "shop/db-?????", newSecret, No},
		{secretPrefix + "mail/*", newSecret, No},
		{secretPrefix + "shop/db-AbCdEf", newSecret, Maybe},
		{secretPrefix + "${aws:PrincipalTag/team}/*", newSecret, Maybe},
		{secretPrefix + "shop/*", inUnknownAccount, Maybe},
		{secretPrefix + "mail/*", inUnknownAccount, No},
		{"arn:aws:secretsmanager:*:*:secret:shop/*", inUnknownAccount, Yes},
		{secretPrefix + "mail/*", inUnknownRegion, No},
		{Placeholder, Placeholder, Maybe},
		{"arn:aws:s3:" + Placeholder, newSecret, No},
	} {
		if actual := test.text.MatchesPattern(test.pattern); actual != test.expected {
			t.Errorf("%q.MatchesPattern(%q) = %d, expected %d", test.text, test.pattern, actual, test.expected)
		}
	}
}

func TestMatchesPattern_KnownTextAgreesWithGlob(t *testing.T) {
	proptest.Check(t, 2000, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[ab*?]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,6}`).Draw(t, "text")
		expected, _ := path.Match(pattern, text)
		if actual := Text(text).MatchesPattern(Text(pattern)); actual != FromBool(expected) {
			t.Fatalf("got %d, expected %t", actual, expected)
		}
	})
}

func TestFormatPattern_ReplacesUnknownPartsWithWildcards(t *testing.T) {
	if actual := inUnknownAccount.FormatPattern(); actual != "arn:aws:secretsmanager:us-east-1:*:secret:shop/db-??????" {
		t.Errorf("got %s", actual)
	}
}

func TestPrefixIndex_FindsCompatiblePrefixes(t *testing.T) {
	index := NewPrefixIndex(map[string][]int{"": {0}, "app": {1}, "app-web": {2}, "db": {3}})
	for text, expected := range map[Text][]int{"app-worker": {0, 1}, "ap" + Placeholder: {0, 1, 2}, Placeholder: {0, 1, 2, 3}, "x": {0}} {
		if actual := slices.Sorted(index.FindCandidates(text)); !slices.Equal(actual, expected) {
			t.Errorf("%q: got %v, expected %v", text, actual, expected)
		}
	}
}

func TestPlaceholders_Formatting(t *testing.T) {
	if actual := FormatPlaceholders("a" + Placeholder + SensitivePlaceholder); actual != "a(unknown)(sensitive)" {
		t.Errorf("FormatPlaceholders: got %q", actual)
	}
	reference := string(idReference)
	expected := `{"a\"": "` + Placeholder + `", "b": "` + reference + `"}`
	if actual := QuoteBarePlaceholders(`{"a\"": ` + reference + `, "b": "` + reference + `"}`); actual != expected {
		t.Errorf("QuoteBarePlaceholders: got %q, expected %q", actual, expected)
	}
	if index, ok := ParseRepositoryPlaceholder(NewRepositoryPlaceholder(7)); !ok || index != 7 {
		t.Errorf("ParseRepositoryPlaceholder: got %d, %t", index, ok)
	}
}

func TestResult_AndOrKeepReasonOfDecidingOperand(t *testing.T) {
	denied, missing, unread := NewNo("denied"), NewNo("missing"), NewMaybeResult("unread")
	for _, test := range []struct{ first, second, and, or Result }{
		{NewYes(), denied, denied, NewYes()},
		{unread, denied, denied, unread},
		{NewYes(), unread, unread, NewYes()},
		{missing, denied, missing, missing},
	} {
		if and, or := And(test.first, test.second), Or(test.first, test.second); and != test.and || or != test.or {
			t.Errorf("%+v: got And %+v, Or %+v", test, and, or)
		}
	}
}
