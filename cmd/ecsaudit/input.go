package main

import (
	"github.com/spf13/cobra"

	"ecsaudit/scanner"
)

func newInputCommand() *cobra.Command {
	var options commonOptions
	command := &cobra.Command{
		Use:   "input [flags] [INPUT...]",
		Short: "Print the input documents that the rules receive",
		Long: `Print, as a JSON array, the documents that the rules see: one for each service,
and for each other resource that an enabled rule checks. They hold no secret value.
AWS is asked only for what the enabled rules need, as in a scan.`,
		Example: `  ecsaudit input plan.json --offline | jq '.[] | select(.name == "web")'`,
		RunE: func(command *cobra.Command, inputs []string) error {
			if err := options.loadOptions(command, inputs); err != nil {
				return err
			}
			if err := options.validateOutputFiles(); err != nil {
				return err
			}
			ctx, cancel, err := options.newTimeoutContext(command)
			if err != nil {
				return err
			}
			defer cancel()
			documents, problems, err := scanner.BuildDocuments(ctx, &options.Options)
			if err != nil {
				return err
			}
			if err := printJSON(command, documents); err != nil || len(problems) == 0 {
				return err
			}
			for _, problem := range problems {
				printMessage(command.ErrOrStderr(), "incomplete: "+problem)
			}
			return exitCode(exitIncomplete)
		},
	}
	options.addInputFlags(command)
	return command
}
