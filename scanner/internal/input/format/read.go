// Package format detects the format of a JSON document, reads it into a resource.Stack, and explains why other
// content cannot be read.
package format

import (
	"bufio"
	"fmt"
	"io"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/input/stream"
	"ecsaudit/scanner/internal/resource"
)

// MaxBytes bounds one input.
const MaxBytes = 4 << 30

// Read streams one document of any format. If forHCL is true, it retains the attributes of every resource for HCL evaluation. Its errors never quote
// content, which contains secrets.
func Read(content io.Reader, forHCL bool) (*resource.Stack, error) {
	if err := text.CheckSize(content, MaxBytes); err != nil {
		return nil, describeDecodeError(err)
	}
	const chunk = 1 << 16 // the text decoder requests small reads, and each is a system call
	buffered := bufio.NewReaderSize(text.NewReader(bufio.NewReaderSize(content, chunk), MaxBytes), chunk)
	if err := checkStart(buffered); err != nil {
		return nil, err
	}
	stack, entries, err := readEntries(stream.New(buffered, forHCL))
	if err != nil {
		return nil, describeDecodeError(err)
	}
	if err := stack.AddEntries(entries, forHCL); err != nil {
		return nil, err
	}
	return stack, nil
}

func readEntries(document *stream.Document) (*resource.Stack, []*resource.Entry, error) {
	var candidates []stream.Format
	for _, start := range formats {
		candidates = append(candidates, start(document))
	}
	if err := document.Read(candidates); err != nil {
		return nil, nil, err
	}
	if document.Has("snapshot_version") {
		return nil, nil, errSnapshot
	}
	for _, format := range candidates {
		stack, entries, err := format.Finish()
		if err != nil {
			return nil, nil, err
		}
		if stack != nil {
			return stack, entries, checkEnd(document)
		}
	}
	return nil, nil, fmt.Errorf("it is JSON, but %w; %s", ErrUnrecognized, creationAdvice)
}
