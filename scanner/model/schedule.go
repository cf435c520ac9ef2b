package model

// Values of Schedule.Type.
const (
	ByRule      = "rule"
	ByScheduler = "scheduler"
)

// Schedule is the trigger of a scheduled task, from AWS. In a plan it has the values after the apply.
type Schedule struct {
	// Whether it is a target of an EventBridge `rule`, or a schedule of EventBridge `scheduler`.
	Type string `json:"type" jsonschema:"enum=rule,enum=scheduler" text:"fixed"`
	// When it runs, such as `rate(1 day)`; absent for a rule that matches events.
	Expression string `json:"expression,omitzero" attribute:"schedule_expression"`
	// False when it is known to be disabled, or will never run again.
	Enabled bool `json:"enabled"`
	// Whether it is in an input, but not in AWS.
	Missing bool `json:"missing,omitzero" fact:"service"`
	// Whether it names only a family, and so runs that family's newest active revision.
	FollowsFamily bool `json:"follows_family"`
	// The revision that it runs after the apply, where a plan deregisters it.
	Deregistered *Deregistration `json:"deregistered,omitzero"`
}
