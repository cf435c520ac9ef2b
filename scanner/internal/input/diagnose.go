package input

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// configurationText matches the parts of Terraform's diagnostics that come from the user's code:
	// numbered source lines, values of expressions, and quoted names.
	configurationText = regexp.MustCompile(`(?m)^ +(\d+:|[│├]).*$|"[^"\n]*"`)
	errorLocation     = regexp.MustCompile(`(?m)^Error: .*\n\s+on (\S+) line (\d+)`)
)

// containsMessage reports whether stderr has one of Terraform's or OpenTofu's fixed messages outside the code that it quotes.
func containsMessage(stderr string, messages ...string) bool {
	unwrapped := strings.Join(strings.Fields(configurationText.ReplaceAllString(stderr, "")), " ")
	return slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(unwrapped, message) })
}

// diagnoseFailure classifies stderr without repeating it, because it can quote the configuration's secrets.
func diagnoseFailure(stderr, tool string) string {
	switch location := errorLocation.FindStringSubmatch(stderr); {
	case containsMessage(stderr, "plan files cannot be transferred", "plan file was created by", "unsupported plan file format version"):
		return "the plan was made by another version; use that version, or set " + binaryVariable + " to it"
	case containsMessage(stderr, "decryption failed", "state file is encrypted", "plan file is encrypted"):
		return "it could not be decrypted; set TF_ENCRYPTION or the variables that hold the key"
	case containsMessage(stderr, "initialization required", "Required plugins are not installed", "Failed to load plugin schemas",
		"Inconsistent dependency lock file", "Module not installed", "Module source has changed"):
		return "the directory is not initialised; run `" + tool + " init` there, or pass --source with an initialised directory"
	case containsMessage(stderr, "No valid credential sources found", "could not find default credentials", "Required token could not be found",
		"StatusCode: 401", "StatusCode: 403", "AccessDenied", "ExpiredToken", "Error 403:", "is forbidden: User", ": Unauthorized", ": unauthorized",
		"endpoint requires auth", "endpoint invalid auth", "password authentication failed"):
		return "the backend refused its credentials; run the command yourself to see more"
	case location != nil:
		return fmt.Sprintf("the configuration has an error at %s:%s; run the command yourself to see it", location[1], location[2])
	}
	return "run the command yourself to see why (its output can hold secrets, so it is not repeated here)"
}
