// Package result defines the result of an audit, which the scanner produces and the report package renders.
package result

import (
	"time"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/model"
)

// SchemaVersion is the version of the JSON report.
const SchemaVersion = 1

// Report is the result of one audit. Its JSON encoding is both the `json` format and the baseline file.
type Report struct {
	SchemaVersion int `json:"schema_version"`
	// Findings is grouped by resource, in descending order of level.
	Findings []Finding `json:"findings"`
	Waived   []Finding `json:"waived"`
	// Replaced lists the findings superseded by another with the same cause. They count as present in a baseline.
	Replaced []Replaced `json:"replaced"`
	Skipped  []Skip     `json:"skipped"`
	// Changes lists the planned changes of services and scheduled tasks, and Related those of other resources that affect ECS.
	Changes []Change `json:"changes"`
	Related []Change `json:"related_changes"`
	// Checks has the counts of each enabled rule.
	Checks []Check `json:"checks"`
	// Fixed lists the baseline findings that were checked and no longer occur.
	Fixed []Finding `json:"fixed"`
	// Problems lists the reasons why the audit is incomplete.
	Problems []string `json:"problems"`
	// Notices are informational and do not affect the exit code.
	Notices []string `json:"notices"`
	// Services has a row for each service and scheduled task.
	Services []Service `json:"services"`
	// Diagnosis is set only by Why.
	Diagnosis *Diagnosis `json:"story,omitzero"`
	Run       Run        `json:"run"`
	Summary   Summary    `json:"summary"`

	Rules []Rule `json:"-"`
	// Obsolete holds the baseline's findings whose resource no longer exists.
	Obsolete []Finding `json:"-"`
	// InputScopes maps an input name to the account and region, if known, in which its plan will create resources.
	InputScopes map[string]Environment `json:"-"`
	// Omissions is the subset of Notices about directories that were not audited.
	Omissions []string `json:"-"`
	// Planned is true if any input is a plan, including an empty plan.
	Planned bool `json:"-"`
	// IsFiltered is true if a service filter was applied.
	IsFiltered bool `json:"-"`
	// Checked has the outcome of every rule on every resource.
	Checked []AuditedResource `json:"-"`
	// AuditedAt is Run.ReadAt or, for an offline run, the time of the run.
	AuditedAt time.Time `json:"-"`
	// HasBaseline is true if a baseline was given. A finding that is not Baselined is then new.
	HasBaseline bool `json:"-"`
	// FallbackLocation is the location of messages about the entire run.
	FallbackLocation Location `json:"-"`
	// FailOn is the minimum level that fails the run. If it is zero, no finding does.
	FailOn Level `json:"-"`
	// Category identifies the kind of run, so that uploading it does not close the alerts of other kinds.
	Category string `json:"-"`
}

// Run describes the sources of the report. Two scans of one snapshot have equal values.
type Run struct {
	// Version is the version of ecsaudit. The JSON renderer sets it.
	Version string `json:"version"`
	// ReadAt is when AWS was read; zero for an offline run.
	ReadAt time.Time `json:"read_at,omitzero"`
	Inputs []string  `json:"inputs"`
}

// Values of Summary.Mode: the source of AWS data.
const (
	ModeLive     = "live"
	ModeSnapshot = "snapshot"
	ModeOffline  = "offline"
)

// Summary holds the counts of audited resources and of findings.
type Summary struct {
	Services        int `json:"services"`
	ScheduledTasks  int `json:"scheduled_tasks,omitzero"`
	TaskDefinitions int `json:"task_definitions"`
	// Removed is the number of services that plans destroy or forget. Services excludes them.
	Removed   int    `json:"removed_services,omitzero"`
	Errors    int    `json:"errors"`
	Warnings  int    `json:"warnings"`
	Notes     int    `json:"notes"`
	Baselined int    `json:"baselined"`
	Waived    int    `json:"waived"`
	Skipped   int    `json:"skipped"`
	Mode      string `json:"mode"`
	Complete  bool   `json:"complete"`
}

// Finding is one rule violation on one resource.
type Finding struct {
	Rule     string `json:"rule"`
	Level    Level  `json:"level"`
	Resource string `json:"resource"`
	// Name is the resource's name in AWS, qualified if another resource has the same name.
	Name string `json:"name"`
	// ARN is set for an existing service, cluster or capacity provider, unless it contains a sensitive value.
	ARN string `json:"arn,omitzero"`
	Environment
	Message string `json:"message"`
	// Cause is the reason for a failure. It can change between runs, so baseline comparison ignores it.
	Cause string `json:"cause,omitzero"`
	Fix   string `json:"fix"`
	// Snippet is a complete command or configuration that applies the fix. It can have several lines.
	Snippet  string   `json:"paste,omitzero"`
	Location Location `json:"location"`
	// Block is the location of the resource block, if the HCL is available.
	Block Location `json:"block,omitzero"`
	// Edit is set if one replacement within the line at Location is the complete fix.
	Edit        *Edit              `json:"edit,omitzero"`
	Differences []model.Difference `json:"differences"`
	Fingerprint string             `json:"fingerprint"`
	// Baseline comparison uses Evidence and OccurredAt to distinguish a new occurrence from the recorded one.
	Evidence   []string  `json:"evidence"`
	OccurredAt time.Time `json:"occurred_at,omitzero"`
	// Unchanged is true if there are plans and none changes the resource or its dependencies.
	Unchanged bool `json:"untouched,omitzero"`
	// Baselined is true if the baseline has this finding with the same evidence and at least this level. It then does not fail the run.
	Baselined bool    `json:"baselined,omitzero"`
	Waiver    *Waiver `json:"waiver,omitzero"`
}

// Environment distinguishes resources that have the same address.
type Environment struct {
	Cluster string `json:"cluster,omitzero"`
	Account string `json:"account,omitzero"`
	Region  string `json:"region,omitzero"`
	// Input is empty for a resource that no input manages.
	Input string `json:"input,omitzero"`
}

// Partition returns the AWS partition of e.Region.
func (e Environment) Partition() string { return arn.Scope{Region: e.Region}.Partition() }

// Replaced holds the fields of a superseded Finding that baseline comparison uses.
type Replaced struct {
	Rule        string    `json:"rule"`
	Level       Level     `json:"level"`
	Resource    string    `json:"resource"`
	Input       string    `json:"input,omitzero"`
	Fingerprint string    `json:"fingerprint"`
	Evidence    []string  `json:"evidence"`
	OccurredAt  time.Time `json:"occurred_at,omitzero"`
	// Finding is the complete finding, for formats that must archive it.
	Finding *Finding `json:"-"`
}

// Location is a line of a file, relative to the repository root and with forward slashes.
type Location struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Edit replaces a range of a line. Columns are 1-based UTF-16 code units, and EndColumn is exclusive.
type Edit struct {
	StartColumn int    `json:"start_column"`
	EndColumn   int    `json:"end_column"`
	Text        string `json:"text"`
}

// Waiver is the justification for accepting a finding.
type Waiver struct {
	Reason  string `json:"reason"`
	Owner   string `json:"owner,omitzero"`
	Expires string `json:"expires,omitzero"`
	// From is the location at which the waiver is defined.
	From string `json:"from"`
}

// Skip is a check that did not run because its facts were unavailable.
type Skip struct {
	Rule     string `json:"rule"`
	Resource string `json:"resource"`
	Reason   string `json:"reason"`
	// Name is as in a Finding.
	Name string `json:"name,omitzero"`
	Environment
	// Waived skips are exempt from --fail-on-skipped.
	Waived bool `json:"waived,omitzero"`
}

// IsBlockingFinding reports whether this finding fails the run.
func (r *Report) IsBlockingFinding(finding *Finding) bool {
	return r.FailOn != 0 && finding.Level >= r.FailOn && !finding.Baselined
}

// Failed reports whether any finding fails the run.
func (r *Report) Failed() bool {
	for i := range r.Findings {
		if r.IsBlockingFinding(&r.Findings[i]) {
			return true
		}
	}
	return false
}
