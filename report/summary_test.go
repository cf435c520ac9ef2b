package report

import (
	"testing"
	"time"

	"ecsaudit/scanner/result"
)

func TestFormatSnapshotTime_IncludesAgeOnlyIfNowIsSet(t *testing.T) {
	readAt := time.Date(2027, 1, 4, 3, 0, 0, 0, time.UTC)
	audit := &result.Report{Run: result.Run{ReadAt: readAt}, Summary: result.Summary{Mode: result.ModeSnapshot}}
	for now, age := range map[time.Time]string{
		{}: "", readAt.Add(time.Minute): ", 1 minute ago", readAt.Add(5 * time.Hour): ", 5 hours ago", readAt.AddDate(0, 0, 90): ", 90 days ago",
	} {
		if actual := formatSnapshotTime(audit, now); actual != "recorded on 2027-01-04 03:00 UTC"+age {
			t.Errorf("at %v: %s", now, actual)
		}
	}
}
