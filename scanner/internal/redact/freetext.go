package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/image"
	"ecsaudit/scanner/internal/taskdef"
)

// Revision is a task definition with its secret values.
type Revision struct {
	Family   string
	Contents *taskdef.Contents
}

// Minimum lengths of the texts that are searched for. Shorter texts match ordinary words, and redacting those would reveal the secret.
const (
	minCredentialLength = 4
	minValueLength      = 8
	// A shorter lower-case text may be a word of the AWS message.
	minLowerCaseLength = 14
)

// Patterns for the values in AWS messages that are too short to search for, or are not in any input.
var (
	portPattern    = regexp.MustCompile(`(?P<before>\bport )\d+`)
	countPattern   = regexp.MustCompile(`\b\d+(?P<after> (?:running |pending )?(?:task|target|instance)s?\b)`)
	groupPattern   = regexp.MustCompile(`(?P<before>\((?:target-group|elb) )[^\s()]+`)
	networkPattern = regexp.MustCompile(`\b(?:subnet|sg)-[0-9a-f]+\b`)
	digestPattern  = regexp.MustCompile(`\bsha256:[0-9a-f]+`)
)

// newContainerTextRedactor returns a function that redacts, from AWS messages about the service id, the values of its sensitive attributes and the secret values
// of revisions.
func (r *Redactor) newTextRedactor(id arn.Service, attributes Attributes, revisions []Revision) func(string) string {
	var settings taskdef.Settings
	secrets := &matcher{patterns: map[secretPattern]bool{}, publicNames: []string{id.Name, id.Cluster, id.Region, id.Account}}
	for _, revision := range revisions {
		settings = append(settings, r.FamilySettings(revision.Family)...)
	}
	for _, variable := range r.variables {
		secrets.addSecret(variable, false, isAlphabetic(variable) && len(variable) < minValueLength)
	}
	redactsImage, redactsPorts := false, attributes.Has("load_balancer.container_port")
	for _, revision := range revisions {
		secrets.addRevision(revision)
		names := listSensitiveTexts(revision.Contents, settings)
		for container, text := range revision.Contents.Images() {
			redactsPorts = redactsPorts || settings.Covers(taskdef.FormatContainerPath(container, "portMappings"))
			if settings.Covers(taskdef.FormatContainerPath(container, "image")) {
				reference := image.Parse(text)
				for _, part := range []string{text, reference.Tag, reference.Digest} {
					secrets.addSecret(part, false, false)
				}
				names, redactsImage = append(names, reference.Name, reference.Registry, reference.Repository), true
			}
		}
		for _, name := range names {
			if !slices.Contains(secrets.publicNames, name) {
				secrets.addSecret(name, true, isAlphabetic(name) && len(name) < minValueLength)
			}
		}
	}
	patterns := []struct {
		*regexp.Regexp
		sensitive bool
	}{
		{portPattern, redactsPorts},
		{digestPattern, redactsImage},
		{countPattern, attributes.Has("desired_count")},
		{groupPattern, attributes.Has("load_balancer")},
		{networkPattern, attributes.Has("network_configuration.subnets") || attributes.Has("network_configuration.security_groups")},
	}
	return func(text string) string {
		text = secrets.redactText(text)
		for _, pattern := range patterns {
			if pattern.sensitive {
				text = pattern.ReplaceAllString(text, "${before}"+taskdef.RedactedValue+"${after}")
			}
		}
		return text
	}
}

// addRevision registers the secret values of revision, and their tokens, since an error may quote one argument of a command.
func (m *matcher) addRevision(revision Revision) {
	isDistinctive := func(text string) bool {
		return len(text) >= minValueLength && (len(text) >= minLowerCaseLength || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") != "") &&
			!slices.Contains(m.publicNames, text) && text != revision.Family
	}
	values, credentials := revision.Contents.Secrets()
	for _, credential := range credentials {
		m.addSecret(credential, false, false)
	}
	for _, value := range values {
		if isDistinctive(value) {
			m.addSecret(value, false, isAlphabetic(value) && !strings.Contains(value, " "))
		} else if value != "" && !slices.Contains(m.publicNames, value) && value != revision.Family {
			m.patterns[secretPattern{text: value, quoted: true}] = true
		}
		for _, token := range tokenPattern.FindAllString(value, -1) {
			if isDistinctive(token) && (len(token) >= minLowerCaseLength || !isAlphabetic(strings.Trim(token, "-.:!?"))) {
				m.addSecret(token, true, false)
			}
		}
	}
}

// isAlphabetic reports whether text has only letters and spaces, so that an AWS message may contain it in another case.
func isAlphabetic(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && (r > unicode.MaxASCII || !unicode.IsLetter(r)) })
}

var tokenPattern = regexp.MustCompile(`[^\s"'=,;&|(){}\[\]]+`)

// listSensitiveTexts lists the texts that contents has only in its sensitive settings, such as a role or a secret's ARN.
func listSensitiveTexts(contents *taskdef.Contents, sensitive taskdef.Settings) []string {
	if len(sensitive) == 0 {
		return nil
	}
	listTextsWithout := func(settings taskdef.Settings) (texts []string) {
		copyText(taskdef.SnapshotRevision{Task: contents.Store(settings).Task}, func(text, _ string) string {
			texts = append(texts, text)
			return text
		})
		return slices.Sorted(slices.Values(texts))
	}
	public := listTextsWithout(sensitive)
	return slices.DeleteFunc(listTextsWithout(nil), func(text string) bool {
		_, found := slices.BinarySearch(public, text)
		return found
	})
}
