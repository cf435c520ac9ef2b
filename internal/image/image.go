// Package image parses container image references, including those with unknown parts.
package image

import (
	_ "crypto/sha256" // lets the reference parser accept sha256 digests
	"regexp"
	"strings"
	"sync"

	"github.com/distribution/reference"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
)

// Reference is a parsed image reference. Any field may contain placeholders.
type Reference struct {
	// Name is the registry and repository as written.
	Name       string
	Registry   string
	Repository string
	Tag        string
	Digest     string
	// VersionKnown is false when the tag or digest, or whether there is one, is unknown.
	VersionKnown bool
}

// Parse parses text. If text is not a valid reference, VersionKnown is false.
func Parse(text string) Reference {
	if unknown.HasPlaceholder(text) {
		return parsePartial(text)
	}
	named, err := reference.ParseNormalizedNamed(text)
	if err != nil {
		return Reference{}
	}
	parsed := Reference{
		Name: named.Name(), Registry: reference.Domain(named), Repository: reference.Path(named), VersionKnown: true,
	}
	if tagged, ok := named.(reference.Tagged); ok {
		parsed.Tag = tagged.Tag()
	}
	if digested, ok := named.(reference.Digested); ok {
		parsed.Digest = digested.Digest().String()
	}
	return parsed
}

func parsePartial(text string) Reference {
	name, digest, hasDigest := strings.Cut(text, "@")
	parsed := Reference{Name: name, Digest: digest}
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		parsed.Name, parsed.Tag = name[:colon], name[colon+1:]
	}
	if registry, repository, ok := strings.Cut(parsed.Name, "/"); ok && !unknown.HasPlaceholder(registry) {
		parsed.Registry, parsed.Repository = registry, repository
	}
	_, isRepositoryURL := unknown.ParseRepositoryPlaceholder(parsed.Name)
	switch {
	case hasDigest:
		parsed.VersionKnown = true
	case parsed.Tag != "":
		parsed.VersionKnown = !unknown.HasPlaceholder(parsed.Tag)
	default: // a placeholder in the last segment may contain a tag, unless it is a repository URL
		parsed.VersionKnown = isRepositoryURL || !unknown.HasPlaceholder(arn.ParseName(name))
	}
	return parsed
}

// PulledTag returns the tag that a pull requests: "latest" if there is neither a tag nor a digest.
func (r Reference) PulledTag() string {
	if r.Tag == "" && r.Digest == "" {
		return "latest"
	}
	return r.Tag
}

// Repository identifies a private ECR repository.
type Repository struct {
	arn.Scope
	Name string
}

func (r Repository) String() string { return r.Key(r.Name) }

var ecrHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{12})\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.(?:com|com\.cn|eu)|` +
		`on\.aws|on\.amazonwebservices\.com\.cn|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov)$`)
})

// ECR returns the private ECR repository that the image is in.
func (r Reference) ECR() (Repository, bool) {
	match := ecrHost().FindStringSubmatch(r.Registry)
	if match == nil || unknown.HasPlaceholder(r.Repository) {
		return Repository{}, false
	}
	return Repository{arn.Scope{Account: match[1], Region: match[2]}, r.Repository}, true
}
