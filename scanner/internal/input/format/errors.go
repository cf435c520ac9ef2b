package format

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/internal/input/stream"
	"ecsaudit/scanner/internal/input/terraform"
)

const creationAdvice = "make one with `terraform state pull` or `terraform show -json PLANFILE`"

var (
	// ErrEmpty means that the content has only white space.
	ErrEmpty     = errors.New("it is empty; if a command wrote it, that command failed or the workspace has no state; " + creationAdvice)
	errTruncated = errors.New("it ends in the middle of its JSON, so it is not complete; " + creationAdvice)
	errTrailing  = errors.New("it has more text after its JSON; send only the standard output of one command to the file")
	errLeading   = errors.New("it has other text before its JSON; send only the standard output of one command to the file")
	errWrapper   = errors.New("it holds the log lines of the wrapper that the setup-terraform or setup-opentofu action installs; " +
		"set `terraform_wrapper: false` (`tofu_wrapper: false`) on that step")
	errPlanText = errors.New("it is the text output of Terraform, not JSON; scan the saved plan, or the output of `terraform show -json tfplan`")
	errHCL      = fmt.Errorf("it is HCL source, so %w; scan its directory, or %s", ErrUnrecognized, creationAdvice)
	errSnapshot = errors.New("it is an ecsaudit snapshot; pass it with --snapshot, together with a state or plan")
)

// embeddedDocument matches the start of a state or a plan, as Terraform prints it.
var embeddedDocument = regexp.MustCompile(`\{\s*("format_version":\s*"[\d.]+"|"version":\s*\d),\s*"terraform_version"`)

// checkStart returns an error that identifies the content if input does not begin with a JSON object.
func checkStart(input *bufio.Reader) error {
	head, err := input.Peek(input.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return describeDecodeError(err)
	}
	start := bytes.TrimSpace(head)
	contains := func(text string) bool { return bytes.Contains(start, []byte(text)) }
	switch {
	case len(start) == 0 && err != nil:
		return ErrEmpty
	case len(start) == 0 || start[0] == '{':
		return nil
	case isWrapperOutput(start):
		return errWrapper
	case embeddedDocument.Match(start):
		return errLeading
	case contains("Terraform will perform") || contains("OpenTofu will perform") || contains("No changes."):
		return errPlanText
	case contains(`resource "`) || contains(`module "`) || contains("terraform {"):
		return errHCL
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return errors.New("it is compressed with gzip; pipe it through `gunzip -c` into `ecsaudit scan -`")
	}
	return fmt.Errorf("it is not a JSON object, so %w; %s", ErrUnrecognized, creationAdvice)
}

func isWrapperOutput(text []byte) bool {
	return bytes.Contains(text, []byte("[command]")) || bytes.Contains(text, []byte("::debug::")) ||
		bytes.Contains(text, []byte("::set-output"))
}

// checkEnd returns an error if text follows the JSON.
func checkEnd(document *stream.Document) error {
	sample, hasTrailing, err := document.ReadTrailing()
	switch {
	case !hasTrailing:
		return err
	case isWrapperOutput(sample):
		return errWrapper
	}
	return errTrailing
}

// describeDecodeError converts err to a message that does not quote the input.
func describeDecodeError(err error) error {
	if tooLarge, ok := errors.AsType[text.TooLargeError](err); ok {
		return tooLarge
	}
	if errors.Is(err, stream.ErrValueTooLarge) {
		return stream.ErrValueTooLarge
	}
	if errors.Is(err, terraform.ErrOtherCommand) {
		return fmt.Errorf("%w, so %w; %s", err, ErrUnrecognized, creationAdvice)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Contains(syntax.Err.Error(), "depth") {
			return fmt.Errorf("its JSON is nested deeper than the limit of %d", stream.MaxDepth)
		}
		return fmt.Errorf("its JSON is broken at byte %d; %s", syntax.ByteOffset, creationAdvice)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("it is JSON of an unexpected shape at byte %d, so %w; %s", semantic.ByteOffset, ErrUnrecognized, creationAdvice)
	}
	return text.UnwrapPathError(err)
}
