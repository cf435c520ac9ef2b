package main

import (
	"context"

	"github.com/spf13/cobra"

	"ecsaudit/scanner"
)

func newIAMPolicyCommand() *cobra.Command {
	var options commonOptions
	command := &cobra.Command{
		Use:   "iam-policy [flags] [INPUT...]",
		Short: "Print the smallest IAM policy that the chosen rules need",
		Long: `Print the smallest IAM policy that a scan with these flags and this configuration needs.
Roles, s3:// inputs and the S3 backends of directories add statements
for just those roles and objects. The inputs are read, to limit
the actions that pull images to their repositories.`,
		Example: `  ecsaudit iam-policy
  ecsaudit iam-policy --pack security --sweep s3://states/prod/`,
		RunE: func(command *cobra.Command, inputs []string) error {
			if err := options.loadOptions(command, inputs); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), defaultTimeout)
			defer cancel()
			policy, err := scanner.BuildIAMPolicy(ctx, &options.Options)
			if err != nil {
				return err
			}
			for _, notice := range policy.Notices {
				printMessage(command.ErrOrStderr(), notice)
			}
			return printJSON(command, policy)
		},
	}
	options.addRuleFlags(command)
	options.addScopeFlags(command)
	command.Flags().StringVar(&options.Source, "source", "", "the root module's `directory` (default: that of the input)")
	command.Flags().StringVar(&options.Profile, "profile", "", "the AWS `profile` with which to read states in S3")
	return command
}
