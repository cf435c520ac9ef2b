package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"ecsaudit/internal/policy"
	"ecsaudit/scanner"
	"ecsaudit/scanner/config"
)

const (
	defaultTimeout = 10 * time.Minute
	// timeoutGracePeriod is the time after --timeout in which a scan can write its partial report.
	timeoutGracePeriod = 30 * time.Second
)

// commonOptions holds the values of the flags that several commands share.
type commonOptions struct {
	scanner.Options
	configPath string
	timeout    time.Duration
}

// addRuleFlags adds the flags that select the rules.
func (s *commonOptions) addRuleFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&s.Packs, "pack", nil, "add the rules of a `pack`: security")
	flags.StringSliceVar(&s.SkipRules, "skip-rule", nil, "turn off the rule with this `id` or alias")
	flags.StringArrayVar(&s.Policies, "policy", nil, "add your own Rego rules from a `directory`")
	flags.StringVar(&s.configPath, "config", "", "the configuration `file` (default "+config.DefaultPath+")")
	registerCompletion(command, "pack", cobra.FixedCompletions(policy.ListPacks(), cobra.ShellCompDirectiveNoFileComp))
	registerCompletion(command, "skip-rule", completeRules)
}

// addScopeFlags adds the flags that select the AWS accounts, regions and services to read.
func (s *commonOptions) addScopeFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&s.Sweep, "sweep", false, "also audit what runs in AWS and no input manages")
	flags.StringSliceVar(&s.Regions, "region", nil, "a `region` to search, with --sweep or why")
	flags.StringArrayVar(&s.Roles, "role-arn", nil, "a `role` to assume for the resources of its account")
}

// addInputFlags adds the flags of a command that reads inputs and AWS.
func (s *commonOptions) addInputFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.Source, "source", "", "the root module's `directory` (default: that of the input)")
	flags.StringArrayVar(&s.VarFiles, "var-file", nil, "a `file` of variables that the state was applied with")
	flags.StringArrayVar(&s.Services, "service", nil, "only this `service`: a name, cluster/name, ARN or address, with *")
	flags.BoolVar(&s.Offline, "offline", false, "do not call AWS; skip the checks that need it")
	flags.StringVar(&s.Record, "record", "", "save what is read from AWS to a `file`, without secrets")
	flags.StringVar(&s.Snapshot, "snapshot", "", "read a `file` from --record instead of AWS")
	s.addScopeFlags(command)
	flags.StringVar(&s.Profile, "profile", "", "the AWS `profile` to use")
	flags.DurationVar(&s.timeout, "timeout", defaultTimeout, "stop after this time, report, and exit 3")
	s.addRuleFlags(command)
}

func registerCompletion(command *cobra.Command, flag string, completion cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, completion)) // fails only for a flag that does not exist
}

func completeRules(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	catalog, err := policy.LoadCatalog()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var completions []cobra.Completion
	for _, rule := range catalog.Rules() {
		completions = append(completions, cobra.CompletionWithDesc(rule.ID, rule.Title))
	}
	return completions, cobra.ShellCompDirectiveNoFileComp
}

// loadOptions sets inputs, the command's streams and the configuration file in the options.
func (s *commonOptions) loadOptions(command *cobra.Command, inputs []string) (err error) {
	s.Inputs, s.Stdin = inputs, command.InOrStdin()
	s.OnAWSRead = newProgressReporter(command.ErrOrStderr())
	s.Config, err = config.Load(s.configPath)
	return err
}

// newTimeoutContext returns a context that expires after --timeout.
func (s *commonOptions) newTimeoutContext(command *cobra.Command) (context.Context, context.CancelFunc, error) {
	if s.timeout <= 0 {
		return nil, nil, errors.New("--timeout must be more than zero, such as 10m")
	}
	ctx, cancel := context.WithTimeoutCause(command.Context(), s.timeout, fmt.Errorf("the scan ran out of time after %s; set a longer --timeout", s.timeout))
	// Some library calls cannot be cancelled, so the watchdog exits the process after timeoutGracePeriod.
	watchdog := time.AfterFunc(s.timeout+timeoutGracePeriod, func() {
		printMessage(command.ErrOrStderr(), context.Cause(ctx).Error())
		os.Exit(exitIncomplete)
	})
	return ctx, func() {
		watchdog.Stop()
		cancel()
	}, nil
}
