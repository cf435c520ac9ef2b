package summary

import (
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/model"
	"ecsaudit/scanner/result"
)

// NewDiagnosis returns the recent history of a workload. profile is the AWS profile for the log command, or "".
func NewDiagnosis(document model.Redacted, profile string) *result.Diagnosis {
	diagnosis := &result.Diagnosis{Timeline: buildTimeline(document), Logs: describeLogs(document, profile)}
	if failed := optional.Value(document.FailedRevision); failed.LastGood != nil && failed.Changes != nil {
		diagnosis.Failed = &result.FailedChange{
			LastGood: failed.LastGood.Name, Revision: failed.Definition.Revision.Name,
			Differences: failed.Changes.Fields, Complete: failed.Changes.Complete,
		}
	}
	return diagnosis
}
