package result

import (
	"time"

	"ecsaudit/scanner/model"
)

// Diagnosis holds the recent history of one service, for the why command.
type Diagnosis struct {
	// Timeline is oldest first.
	Timeline []TimelineEvent `json:"timeline"`
	// Failed is set when the newest deployment did not succeed, and the revision before it is known.
	Failed *FailedChange `json:"failed,omitzero"`
	Logs   *Logs         `json:"logs,omitzero"`
}

// Values of TimelineEvent.Kind.
const (
	TimelineDeployment   = "deployment"
	TimelineStop         = "stop"
	TimelineServiceEvent = "event"
)

// TimelineEvent is an event that occurred Count times between Since and At.
type TimelineEvent struct {
	At    time.Time `json:"at"`
	Since time.Time `json:"since"`
	Count int       `json:"count"`
	Kind  string    `json:"kind"`
	Text  string    `json:"text"`
}

// FailedChange holds the differences between the failed revision and the last successful one.
type FailedChange struct {
	LastGood string `json:"last_good"`
	Revision string `json:"revision"`
	// In Differences, Declared is the value of the failed revision and Running that of LastGood.
	Differences []model.Difference `json:"differences"`
	// Complete is false if redacted values could not be compared.
	Complete bool `json:"complete"`
}

// Logs locates the logs of a failed task. If Command is empty, Description gives the reason.
type Logs struct {
	Description string `json:"about"`
	Command     string `json:"command,omitzero"`
}
