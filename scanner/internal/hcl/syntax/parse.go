// Package syntax parses one module's files and merges them as Terraform and OpenTofu do.
//
// Its errors contain a file, a line and the parser's fixed summary, but never source text, which may contain secrets.
package syntax

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// Limits for one file.
const (
	MaxFileBytes = 4 << 20
	MaxJSONBytes = 32 << 20
	// MaxNesting bounds brackets and chained operators, each of which costs the parser a stack frame.
	MaxNesting = 5000
)

// GetSizeLimit returns the maximum size in bytes of the file name.
func GetSizeLimit(name string) int64 {
	if strings.HasSuffix(name, ".json") {
		return MaxJSONBytes
	}
	return MaxFileBytes
}

// ParseFile parses text as JSON syntax if path ends in .json, and otherwise as native syntax.
func ParseFile(path string, text []byte) (hcl.Body, error) {
	return parseBodyAt(path, text, hcl.InitialPos)
}

func parseBodyAt(path string, text []byte, start hcl.Pos) (hcl.Body, error) {
	var file *hcl.File
	var diagnostics hcl.Diagnostics
	if strings.HasSuffix(path, ".json") {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if decoder.SkipValue() != nil { // unlike HCL's JSON parser, the decoder limits the depth
			return nil, fmt.Errorf("%s is not valid JSON at byte %d, or is nested too deeply", path, decoder.InputOffset())
		}
		file, diagnostics = hcljson.Parse(text, path)
	} else {
		if exceedsMaxNesting(text, hclsyntax.LexConfig) {
			return nil, newNestingError(path)
		}
		file, diagnostics = hclsyntax.ParseConfig(text, path, start)
	}
	if diagnostics.HasErrors() {
		return nil, newParseError(path, diagnostics)
	}
	return file.Body, nil
}

// ParseTemplate parses a template file, or a string of a .tf.json file.
func ParseTemplate(path string, text []byte) (hclsyntax.Expression, error) {
	if exceedsMaxNesting(text, hclsyntax.LexTemplate) {
		return nil, newNestingError(path)
	}
	template, diagnostics := hclsyntax.ParseTemplate(text, path, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, newParseError(path, diagnostics)
	}
	return template, nil
}

func newNestingError(path string) error {
	return fmt.Errorf("%s is nested deeper than the limit of %d", path, MaxNesting)
}

func newParseError(path string, diagnostics hcl.Diagnostics) error {
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == hcl.DiagError && diagnostic.Subject != nil {
			summary, _, _ := strings.Cut(diagnostic.Summary, `"`) // a few summaries quote the source
			return fmt.Errorf("%s:%d does not parse (%s)", path, diagnostic.Subject.Start.Line, strings.TrimSpace(summary))
		}
	}
	return fmt.Errorf("%s does not parse", path)
}

// exceedsMaxNesting reports whether text could overflow the parser's stack, which is fatal in Go.
func exceedsMaxNesting(text []byte, lex func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)) bool {
	tokenCount, depth := 0, 0
	for _, c := range text {
		switch c {
		case '(', '[', '{':
			tokenCount++
			if depth++; depth > MaxNesting {
				return true
			}
		case ')', ']', '}':
			depth--
		case '!', '-', '?', '+', '*', '/', '%', '&', '|', '<', '>', '=':
			tokenCount++
		}
	}
	// Brackets in strings can distort the byte count, but this few cannot overflow the stack. Lexing is slow.
	if tokenCount <= 4*MaxNesting {
		return false
	}
	tokens, _ := lex(text, "", hcl.InitialPos)
	return measureTokenDepth(tokens) > MaxNesting
}

// measureTokenDepth returns the maximum number of open brackets plus the operators of the open expression in each.
func measureTokenDepth(tokens hclsyntax.Tokens) (maxDepth int) {
	operators, depth := []int{0}, 0
	for _, token := range tokens {
		top := len(operators) - 1
		switch token.Type {
		case hclsyntax.TokenTemplateControl: // %{if} nests without a bracket
			operators[top]++
			depth++
			fallthrough
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			operators = append(operators, 0)
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if top > 0 {
				depth -= operators[top] + 1
				operators = operators[:top]
			}
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			depth -= operators[top]
			operators[top] = 0
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenPlus, hclsyntax.TokenStar,
			hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp,
			hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan,
			hclsyntax.TokenGreaterThanEq:
			operators[top]++
			depth++
		}
		maxDepth = max(maxDepth, depth)
	}
	return maxDepth
}
