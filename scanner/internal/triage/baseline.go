package triage

import (
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ecsaudit/internal/text"
	"ecsaudit/scanner/result"
)

// MaxBaselineBytes is the limit on a baseline file.
const MaxBaselineBytes = 256 << 20

// timestampTolerance is the largest difference between two timestamps of one deployment's start. A timestamp in a message has no seconds.
const timestampTolerance = 2 * time.Minute

// Baseline holds the findings of an earlier report.
type Baseline struct {
	findings []result.Finding
	inputs   []string
	services []result.Service
	// occurrences holds the findings by fingerprint, including the replaced ones.
	occurrences map[string][]*occurrence
}

// occurrence is one finding of the baseline.
type occurrence struct {
	result.Finding
	// fullText is the message and differences of a finding that has no `evidence`, and otherwise empty.
	fullText string
}

// ReadBaseline reads the JSON report at path. If path is empty, it returns an empty baseline.
func ReadBaseline(path string) (Baseline, error) {
	if path == "" {
		return Baseline{}, nil
	}
	const recordAdvice = "make one with `ecsaudit scan --format json=FILE`"
	content, err := text.ReadFile(path, MaxBaselineBytes)
	if err != nil {
		return Baseline{}, fmt.Errorf("cannot read the baseline %s: %w; %s", path, err, recordAdvice)
	}
	var report struct {
		Version  int              `json:"schema_version"`
		Findings []result.Finding `json:"findings"`
		Replaced []result.Finding `json:"replaced"`
		Services []result.Service `json:"services"`
		Run      result.Run       `json:"run"`
	}
	err = json.Unmarshal(content, &report)
	switch {
	case report.Version > result.SchemaVersion:
		return Baseline{}, fmt.Errorf("the baseline %s is of version %d, and this ecsaudit reads version %d; upgrade ecsaudit",
			path, report.Version, result.SchemaVersion)
	case err != nil || report.Version < 1:
		return Baseline{}, fmt.Errorf("the baseline %s is not a complete JSON report of ecsaudit; %s", path, recordAdvice)
	}
	baseline := Baseline{report.Findings, report.Run.Inputs, report.Services, map[string][]*occurrence{}}
	for _, finding := range slices.Concat(report.Findings, report.Replaced) {
		recorded := occurrence{Finding: finding}
		if recorded.Evidence == nil {
			recorded.inferEvidence()
		}
		if recorded.OccurredAt.IsZero() { // the event began before the baseline read AWS
			recorded.OccurredAt = report.Run.ReadAt
		}
		baseline.occurrences[recorded.Fingerprint] = append(baseline.occurrences[recorded.Fingerprint], &recorded)
	}
	return baseline, nil
}

// isInBaseline returns false for a finding that is new, has a higher level, has new evidence or occurred later.
func (f *finding) isInBaseline() bool {
	return slices.ContainsFunc(f.occurrences, func(recorded *occurrence) bool {
		later := !recorded.OccurredAt.IsZero() && f.OccurredAt.Sub(recorded.OccurredAt) > timestampTolerance
		return f.Level <= recorded.Level && !later && !slices.ContainsFunc(f.Evidence, recorded.lacksEvidence)
	})
}

// The rest of this file is for baselines whose findings have no `evidence`.

var (
	timestampPattern     = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d UTC`)
	truncatedListPattern = regexp.MustCompile(` and \d+ more\b`)
)

func (s *occurrence) inferEvidence() {
	s.Evidence, s.fullText = buildEvidence(s.Differences), s.Message
	for _, difference := range s.Differences {
		s.fullText += " " + difference.Declared + " " + difference.Running
	}
	s.OccurredAt, _ = time.Parse("2006-01-02 15:04 UTC", timestampPattern.FindString(s.Message)) // zero if the message has no timestamp
}

func (s *occurrence) lacksEvidence(item string) bool {
	switch {
	case slices.Contains(s.Evidence, item):
		return false
	case s.fullText == "":
		return true
	case len(s.Differences) == 0 && truncatedListPattern.MatchString(s.Message):
		return false
	}
	named, _ := regexp.MatchString(`(^|[^\w-])`+regexp.QuoteMeta(item)+`($|[^\w-])`, s.fullText)
	return !named
}

// inferReplacedBaselined marks a finding as baselined if a baselined finding replaces it, because such a baseline does not list replaced findings.
// service-down is the exception: the message of a failed deployment says whether tasks ran.
func inferReplacedBaselined(findings []*finding) {
	for _, replacement := range findings {
		recorded := replacement.occurrences
		if !replacement.Baselined || len(recorded) == 0 || recorded[0].fullText == "" {
			continue
		}
		for _, other := range findings {
			newOutage := other.Rule == "service-down" && !strings.Contains(recorded[0].Message, "; 0 of ")
			if replacement.hasSameCause(other) && other.Waiver == nil && len(other.occurrences) == 0 && !newOutage {
				other.Baselined = true
			}
		}
	}
}
