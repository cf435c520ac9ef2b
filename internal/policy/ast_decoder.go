package policy

import (
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// The precompiled policies are stored in prefix notation: tokens separated by a space, each before its operands. A token is a quoted string, or one of
// these characters followed by a name or a number.
const (
	tokenNil      = '-'
	tokenNull     = 'n'
	tokenTrue     = 't'
	tokenFalse    = 'f'
	tokenNumber   = '#'
	tokenVariable = 'v'
	// The number after these tokens is the count of operands.
	tokenReference = 'R'
	tokenArray     = 'A'
	tokenSet       = 'S'
	tokenObject    = 'O'
	tokenCall      = 'C'
	tokenBody      = 'B'
	// A comprehension is followed by its head terms, and then its body.
	tokenArrayComprehension  = 'a'
	tokenSetComprehension    = 's'
	tokenObjectComprehension = 'o'
	// An expression is a call, one of these two, or any other term.
	tokenNot   = '!'
	tokenEvery = 'e'
	// The number after a rule token is its source line. Its name, reference, arguments, key, value, body and `else` follow.
	tokenRule    = 'r'
	tokenDefault = 'd'
)

// astDecoder decodes the rules of one line. The line is generated and tested, so the decoder reports no errors.
type astDecoder struct {
	remaining string
	file      string
	location  *ast.Location
}

func (n *astDecoder) readToken() (kind byte, value string) {
	token := n.remaining
	if token[0] == '"' {
		token, _ = strconv.QuotedPrefix(token)
	} else {
		token, _, _ = strings.Cut(token, " ")
	}
	n.remaining = strings.TrimPrefix(n.remaining[len(token):], " ")
	if token[0] == '"' {
		value, _ = strconv.Unquote(token)
		return token[0], value
	}
	return token[0], token[1:]
}

func parseCount(text string) int {
	parsed, _ := strconv.Atoi(text)
	return parsed
}

func (n *astDecoder) decodeRule() *ast.Rule {
	kind, line := n.readToken()
	if kind == tokenNil {
		return nil
	}
	n.location = &ast.Location{File: n.file, Row: parseCount(line)}
	rule := &ast.Rule{Default: kind == tokenDefault, Location: n.location, Head: &ast.Head{Location: n.location}}
	_, name := n.readToken()
	rule.Head.Name, rule.Head.Reference, rule.Head.Args = ast.Var(name), n.decodeOperands(), n.decodeOperands()
	rule.Head.Key, rule.Head.Value = n.decodeTerm(), n.decodeTerm()
	rule.Body, rule.Else = n.decodeBody(), n.decodeRule()
	return rule
}

func (n *astDecoder) decodeBody() ast.Body {
	_, count := n.readToken()
	body := make(ast.Body, parseCount(count))
	for i := range body {
		body[i] = &ast.Expr{Index: i, Location: n.location, Negated: n.remaining[0] == tokenNot}
		if body[i].Negated {
			n.readToken()
		}
		switch n.remaining[0] {
		case tokenCall:
			body[i].Terms = n.decodeOperands()
		case tokenEvery:
			n.readToken()
			body[i].Terms = &ast.Every{Key: n.decodeTerm(), Value: n.decodeTerm(), Domain: n.decodeTerm(), Body: n.decodeBody(), Location: n.location}
		default:
			body[i].Terms = n.decodeTerm()
		}
	}
	return body
}

func (n *astDecoder) decodeOperands() []*ast.Term {
	_, count := n.readToken()
	return n.decodeTerms(count)
}

func (n *astDecoder) decodeTerms(count string) []*ast.Term {
	terms := make([]*ast.Term, parseCount(count))
	for i := range terms {
		terms[i] = n.decodeTerm()
	}
	return terms
}

func (n *astDecoder) decodeTerm() *ast.Term {
	switch kind, value := n.readToken(); kind {
	case '"':
		return ast.InternedTerm(value)
	case tokenNull:
		return ast.NullTerm()
	case tokenTrue, tokenFalse:
		return ast.InternedTerm(kind == tokenTrue)
	case tokenNumber:
		return ast.NewTerm(ast.Number(value))
	case tokenVariable:
		return ast.VarTerm(value)
	case tokenReference:
		return ast.RefTerm(n.decodeTerms(value)...)
	case tokenArray:
		return ast.ArrayTerm(n.decodeTerms(value)...)
	case tokenSet:
		return ast.SetTerm(n.decodeTerms(value)...)
	case tokenCall:
		return ast.CallTerm(n.decodeTerms(value)...)
	case tokenObject:
		items := make([][2]*ast.Term, parseCount(value))
		for i := range items {
			items[i] = ast.Item(n.decodeTerm(), n.decodeTerm())
		}
		return ast.ObjectTerm(items...)
	case tokenArrayComprehension:
		return ast.ArrayComprehensionTerm(n.decodeTerm(), n.decodeBody())
	case tokenSetComprehension:
		return ast.SetComprehensionTerm(n.decodeTerm(), n.decodeBody())
	case tokenObjectComprehension:
		return ast.ObjectComprehensionTerm(n.decodeTerm(), n.decodeTerm(), n.decodeBody())
	}
	return nil
}
