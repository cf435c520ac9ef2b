package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"ecsaudit/report"
	"ecsaudit/scanner"
	"ecsaudit/scanner/result"
)

func newWhyCommand() *cobra.Command {
	why := &scanCommand{supportedFormats: report.WhyFormats, failOn: "error"}
	command := &cobra.Command{
		Use:   "why [flags] SERVICE [INPUT...]",
		Short: "Say what is wrong with one service, and why",
		Long: `Say what is wrong with one service or scheduled task, its cause, and what led to it.

SERVICE is a name, cluster/name, an ARN or an address. ecsaudit looks for it in
every cluster of the region. With an INPUT, such as . for the current directory, it also
finds drift and the line to change. It reads no log, and prints the command that does.

It takes the flags of scan, and exits as scan does.`,
		Example: `  ecsaudit why checkout
  ecsaudit why shop/checkout --region eu-west-1
  ecsaudit why checkout envs/prod`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) == 0 || len(why.Services) > 0 {
				return errors.New("`ecsaudit why` takes one service, as in `ecsaudit why checkout`; `ecsaudit status --sweep` lists them")
			}
			why.runAudit = func(ctx context.Context, options *scanner.Options) (*result.Report, error) {
				return scanner.DiagnoseService(ctx, options, arguments[0])
			}
			return why.runScan(command, arguments[1:])
		},
	}
	why.addFlags(command)
	command.Flags().Lookup("service").Hidden = true
	return command
}
