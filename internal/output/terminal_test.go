package output

import (
	"io"
	"strings"
	"testing"
)

// statusPrintingReader calls PrintStatus while the prompt waits for input.
type statusPrintingReader struct{ terminal io.Writer }

func (t statusPrintingReader) Read(p []byte) (int, error) {
	PrintStatus(t.terminal, "during")
	return copy(p, " 123456\r\n"), nil
}

func TestPrintStatus_DoesNotOverwritePrompt(t *testing.T) {
	var terminal strings.Builder
	PrintStatus(&terminal, "before")
	line, err := readPromptLine(statusPrintingReader{&terminal}, &terminal, "code: ")
	PrintStatus(&terminal, "after")
	if printed := strings.ReplaceAll(terminal.String(), clearLine, "|"); line != "123456" || err != nil || printed != "|before|code: |after" {
		t.Errorf("the answer is %q (%v), and the terminal got %q", line, err, printed)
	}
}
