package main

import (
	"github.com/spf13/cobra"

	"ecsaudit/report"
	"ecsaudit/scanner"
)

func newStatusCommand() *cobra.Command {
	status := &scanCommand{runAudit: scanner.Status, supportedFormats: report.StatusFormats, failOn: "never"}
	command := &cobra.Command{
		Use:   "status [flags] [INPUT...]",
		Short: "List what runs where",
		Long: `List each service and scheduled task: its cluster, the declared and the running
revision, its image, its tasks, the age of its deployment and its worst finding.

It takes the inputs and flags of scan. With --sweep it needs no INPUT. It exits 0,
or 3 when the list is incomplete.`,
		Example: `  ecsaudit status --sweep
  ecsaudit status envs/prod --service 'shop/*'
  ecsaudit status --sweep --format csv=services.csv`,
		RunE: status.runScan,
	}
	status.addFlags(command)
	return command
}
