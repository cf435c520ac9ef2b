package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ecsaudit/internal/policy"
	"ecsaudit/report"
)

func newTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test DIR",
		Short: "Run the Rego tests of your own rules",
		Long: `Run the tests in DIR's *_test.rego files, with the built-in helpers (data.ecsaudit.lib)
and fixtures (data.ecsaudit.fixture) loaded. Exits 1 when a test fails.`,
		Args: requireArgumentCount(1, "the directory of your rules and their tests"),
		RunE: func(command *cobra.Command, arguments []string) error {
			results, err := policy.RunTests(command.Context(), arguments[0])
			if err != nil {
				return err
			}
			summary, failed := summarizeTestResults(results)
			if _, err := fmt.Fprint(command.OutOrStdout(), summary); err != nil || !failed {
				return err
			}
			return exitCode(exitFindings)
		},
	}
}

func summarizeTestResults(results []policy.TestResult) (summary string, hasFailure bool) {
	var text strings.Builder
	failed, skipped := 0, 0
	for _, test := range results {
		status, details := "ok  ", test.Output
		if test.Skipped {
			status, skipped = "skip", skipped+1
		} else if test.Failure != "" {
			status, failed, details = "FAIL", failed+1, test.Failure+"\n"+details
		}
		fmt.Fprintln(&text, status, report.EscapeControls(test.Location+" "+test.Name))
		for line := range strings.Lines(details) {
			fmt.Fprintln(&text, "    ", report.EscapeLogLine(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  ")))
		}
	}
	fmt.Fprintf(&text, "%d passed, %d failed", len(results)-failed-skipped, failed)
	if skipped > 0 {
		fmt.Fprintf(&text, ", %d skipped", skipped)
	}
	return text.String() + "\n", failed > 0
}
