package syntax

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"ecsaudit/scanner/internal/resource"
)

const waiverMarker = "ecsaudit:ignore"

// FindWaivers returns the waiver comments in text, sorted by line.
func FindWaivers(path string, text []byte) []*resource.Waiver {
	if strings.HasSuffix(path, ".json") || !bytes.Contains(text, []byte(waiverMarker)) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, path, hcl.InitialPos) // only comments and brackets matter
	var waivers []*resource.Waiver
	next := 0
	for i, token := range slices.Backward(tokens) {
		line := token.Range.Start.Line
		if token.Type != hclsyntax.TokenComment {
			next = line
			continue
		}
		if trailing := i > 0 && tokens[i-1].Type != hclsyntax.TokenNewline && tokens[i-1].Type != hclsyntax.TokenComment; trailing {
			next = line
		}
		words := strings.Fields(strings.TrimSuffix(strings.TrimLeft(string(token.Bytes), "#/*"), "*/"))
		if len(words) > 0 && strings.HasPrefix(words[0], waiverMarker+":") { // the syntax of other scanners
			words = slices.Concat([]string{waiverMarker, words[0][len(waiverMarker)+1:]}, words[1:])
		}
		if len(words) == 0 || words[0] != waiverMarker {
			continue
		}
		words = append(words, "")
		waivers = append(waivers, &resource.Waiver{
			Rule: words[1], Reason: strings.TrimSpace(strings.Join(words[2:], " ")), File: path, Line: line, Target: next,
		})
	}
	slices.Reverse(waivers)
	assignContainerRanges(waivers, tokens)
	return waivers
}

// assignContainerRanges sets First and Last of each waiver to the lines of its container: an outermost object that is a list element.
func assignContainerRanges(waivers []*resource.Waiver, tokens hclsyntax.Tokens) {
	var open []hclsyntax.Token
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack:
			open = append(open, token)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack:
			if len(open) == 0 {
				return
			}
			opener := open[len(open)-1]
			if open = open[:len(open)-1]; len(open) != 2 || opener.Type != hclsyntax.TokenOBrace || open[1].Type != hclsyntax.TokenOBrack {
				continue
			}
			first, last := opener.Range.Start.Line, token.Range.Start.Line
			startOffset, _ := slices.BinarySearchFunc(waivers, first, func(waiver *resource.Waiver, line int) int { return waiver.Target - line })
			for ; startOffset < len(waivers) && waivers[startOffset].Target <= last; startOffset++ {
				waivers[startOffset].First, waivers[startOffset].Last = first, last
			}
		}
	}
}
