package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// segment is a byte range of a file that starts at the beginning of a line.
type segment struct {
	text []byte
	// code is text with its comments masked. It is set only for a resource block.
	code  []byte
	start hcl.Pos
	// labels holds the resource type and name if the segment is one resource block, and is nil otherwise.
	labels []string
}

// splitResources splits text so that each resource block in `terraform fmt` layout is a segment that can be parsed on demand.
// It inspects only line starts, which heredoc content can imitate. A block that may open a heredoc therefore stays in the
// surrounding segment, and the boundaries are valid once all such segments have parsed. Comments are masked, so they never
// affect the boundaries.
func splitResources(text []byte) (segments []segment) {
	code, rest := maskComments(text), hcl.InitialPos
	for cursor := rest; cursor.Byte < len(code); {
		line, _, _ := bytes.Cut(code[cursor.Byte:], []byte("\n"))
		start, header := cursor, parseResourceHeader(line)
		var block []byte
		if header != nil {
			block = scanBlock(code[cursor.Byte:])
		}
		isSplit := block != nil && !bytes.Contains(block, []byte("<<"))
		if cursor.Byte = min(cursor.Byte+len(line)+1, len(code)); isSplit {
			cursor.Byte = start.Byte + len(block)
		}
		if cursor.Line += bytes.Count(text[start.Byte:cursor.Byte], []byte("\n")); isSplit {
			segments = append(segments, segment{text: text[rest.Byte:start.Byte], start: rest}, segment{text[start.Byte:cursor.Byte], block, start, header})
			rest = cursor
		}
	}
	return append(segments, segment{text: text[rest.Byte:], start: rest})
}

// parseResourceHeader returns the labels of a line such as `resource "aws_iam_role" "web" {`, or nil.
func parseResourceHeader(line []byte) []string {
	rest, isResource := bytes.CutPrefix(line, []byte(`resource "`))
	rest, hasOpener := bytes.CutSuffix(bytes.TrimRight(rest, " \t\r"), []byte(`" {`))
	if !isResource || !hasOpener {
		return nil
	}
	resourceType, name, _ := strings.Cut(string(rest), `" "`)
	if name == "" || resourceType == "" || slices.ContainsFunc([]byte(resourceType+name), func(c byte) bool { return !isIdentifierByte(c) }) {
		return nil
	}
	return []string{resourceType, name}
}

// scanBlock returns the prefix of text up to the first line that is only a closing brace. It returns nil if an earlier line is
// not indented or closes the block.
func scanBlock(text []byte) []byte {
	length, depth := 0, 0
	for line := range bytes.Lines(text) {
		content := bytes.TrimRight(line, " \t\r\n")
		if length > 0 && len(content) > 0 && content[0] != ' ' && content[0] != '\t' {
			if string(content) == "}" && depth == 1 {
				return text[:length+len(line)]
			}
			return nil
		}
		// Braces in strings are counted too. At worst, the block is not split off, or fails when it is parsed.
		length, depth = length+len(line), depth+bytes.Count(content, []byte("{"))-bytes.Count(content, []byte("}"))
		if depth < 1 {
			return nil
		}
	}
	return nil
}

// lazyBody is the body of a resource block that is parsed on first use. Only Block accesses it.
type lazyBody struct {
	hcl.Body
	segment
	path    string
	onError func(error)
	// arguments caches the results of parseArgument by name.
	arguments sync.Map
}

const containerDefinitions = "container_definitions"

// whitespacePattern matches HCL's white space, which is a subset of Unicode's.
var whitespacePattern = regexp.MustCompile(`^([ \t]|\r?\n)*$`)

// parseBlocksLazily returns the blocks of a file, or false if the file must be parsed eagerly. Checks read few of the resources
// in a large module, and few arguments of those. onError receives the errors of deferred parsing.
func parseBlocksLazily(path string, text []byte, onError func(error)) (blocks hcl.Blocks, ok bool) {
	if strings.HasSuffix(path, ".json") {
		return nil, false
	}
	for _, fileSegment := range splitResources(text) {
		if fileSegment.labels != nil {
			header := bytes.IndexByte(fileSegment.text, '{') - 1
			end := hcl.Pos{Line: fileSegment.start.Line, Column: 1 + header, Byte: fileSegment.start.Byte + header}
			body := &lazyBody{segment: fileSegment, path: path, onError: onError}
			body.parseArgument(containerDefinitions) // every scan needs it, and files are loaded in parallel
			blocks = append(blocks, &hcl.Block{Type: "resource", Labels: fileSegment.labels, DefRange: hcl.Range{Filename: path, Start: fileSegment.start, End: end}, Body: body})
		} else if !whitespacePattern.Match(fileSegment.text) {
			parsed, err := parseBlocks(path, fileSegment.text, fileSegment.start)
			if err != nil {
				return nil, false
			}
			blocks = append(blocks, parsed...)
		}
	}
	return blocks, true
}

func (l *lazyBody) parseBody() (hcl.Body, error) {
	blocks, err := parseBlocks(l.path, l.text, l.start)
	if err == nil && len(blocks) != 1 {
		err = fmt.Errorf("%s:%d has a block whose braces are not indented; run `terraform fmt`", l.path, l.start.Line)
	}
	if err != nil {
		l.onError(err)
		return hcl.EmptyBody(), err
	}
	return blocks[0].Body, nil
}

// lacksMember reports whether the block certainly has no argument or nested block called name.
func (l *lazyBody) lacksMember(name string) bool {
	content := l.code[bytes.IndexByte(l.code, '{'):]
	for cursor := 0; ; {
		found := bytes.Index(content[cursor:], []byte(name))
		if found < 0 {
			return true
		}
		cursor += found + len(name)
		if before, after := content[cursor-len(name)-1], content[cursor]; !isIdentifierByte(before) && before != '.' && !isIdentifierByte(after) {
			return false
		}
	}
}

func isIdentifierByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// parseArgument parses only the named argument, if both indentation and brackets show that it is at the top level of the block.
// Otherwise it returns nil. Parsing entire blocks instead costs about a fifth more CPU time in a scan of 1,000 services.
func (l *lazyBody) parseArgument(name string) *hcl.Attribute {
	if cached, ok := l.arguments.Load(name); ok {
		return cached.(*hcl.Attribute)
	}
	startOffset := bytes.Index(l.code, []byte("\n  "+name+" ")) + 1
	if before := l.code[:startOffset]; startOffset == 0 || countOpenBrackets(before) != 1 {
		return nil
	}
	endOffset := startOffset
	for line := range bytes.Lines(l.code[startOffset:]) {
		first := endOffset == startOffset
		endOffset += len(line)
		if first && countOpenBrackets(line) == 0 || isArgumentEnd(line) {
			break
		}
	}
	start := hcl.Pos{Line: l.start.Line + bytes.Count(l.text[:startOffset], []byte("\n")), Column: 1, Byte: l.start.Byte + startOffset}
	body, err := parseBodyAt(l.path, l.text[startOffset:endOffset], start)
	if err != nil || body.(*hclsyntax.Body).Attributes[name] == nil {
		return nil
	}
	attribute, _ := l.arguments.LoadOrStore(name, body.(*hclsyntax.Body).Attributes[name].AsHCLAttribute())
	return attribute.(*hcl.Attribute)
}

// isArgumentEnd reports whether line has a top-level argument's indentation and only closing brackets.
func isArgumentEnd(line []byte) bool {
	rest, indented := bytes.CutPrefix(bytes.TrimRight(line, " \r\n"), []byte("  "))
	return indented && len(rest) > 0 && len(bytes.Trim(rest, ")]}")) == 0
}

func countOpenBrackets(text []byte) (open int) {
	for _, c := range text {
		switch c {
		case '(', '[', '{':
			open++
		case ')', ']', '}':
			open--
		}
	}
	return open
}
