package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ecsaudit/report"
	"ecsaudit/scanner"
	"ecsaudit/scanner/result"
)

type scanCommand struct {
	commonOptions
	// runAudit and supportedFormats differ between the scan, status and why commands.
	runAudit         func(context.Context, *scanner.Options) (*result.Report, error)
	supportedFormats report.FormatList
	formatFlags      []string
	failOn           string
	verbose          bool
}

func newScanCommand() *cobra.Command {
	scan := &scanCommand{runAudit: scanner.Scan, supportedFormats: report.Formats, failOn: "error"}
	command := &cobra.Command{
		Use:   "scan [flags] [INPUT...]",
		Short: "Audit states or plans against AWS",
		Long: `Audit states or plans against what runs in AWS.

The content of an INPUT decides its type. The default is the configuration's inputs,
or else the current directory.
  a file, or -          a state, show -json of a state or plan, a Pulumi export
  a saved plan          read with your terraform or tofu
  a root module         the state of its selected workspace
  a Terragrunt unit     the same, found by running your terragrunt
  another directory     every root module and unit below it that may hold ECS,
                        in every workspace
  a glob                the files and directories that it matches, such as 'envs/**'
  s3://bucket/key       one state; with / at the end, every state below it

Exit codes:
  0  audited, and nothing at or above --fail-on
  1  findings at or above --fail-on
  2  nothing audited: bad usage, input or policy
  3  incomplete: the report says what is missing`,
		Example: `  ecsaudit scan
  ecsaudit scan 'envs/prod-*'
  terraform plan -out=tfplan && ecsaudit scan tfplan
  ecsaudit scan plan.json --source infra --offline
  ecsaudit scan s3://states/prod/ --sweep --format table --format sarif=ecs.sarif`,
		RunE: scan.runScan,
	}
	scan.addFlags(command)
	return command
}

func (s *scanCommand) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&s.formatFlags, "format", nil, "`NAME[=FILE]`; repeats: "+strings.Join(s.supportedFormats.Names(), ", "))
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "show notes, waived findings and each skipped check")
	flags.StringVar(&s.failOn, "fail-on", s.failOn, "the lowest `level` that fails: error, warning, note, never")
	flags.BoolVar(&s.FailOnSkipped, "fail-on-skipped", false, "a skipped check makes the run incomplete")
	flags.StringVar(&s.Baseline, "baseline", "", "an earlier JSON report `file`; its findings do not fail")
	flags.BoolVar(&s.NoWaivers, "no-waivers", false, "ignore all waivers")
	flags.StringVar(&s.Category, "category", "", "a `name` for this job's results in SARIF")
	s.addInputFlags(command)
	registerCompletion(command, "format", cobra.FixedCompletions(s.supportedFormats.Names(), cobra.ShellCompDirectiveNoFileComp))
	registerCompletion(command, "fail-on", cobra.FixedCompletions([]string{"error", "warning", "note", "never"}, cobra.ShellCompDirectiveNoFileComp))
}

func (s *scanCommand) runScan(command *cobra.Command, inputs []string) error {
	var err error
	if s.FailOn, err = result.ParseLevel(s.failOn); err != nil && s.failOn != "never" {
		return fmt.Errorf("--fail-on %s: use error, warning, note or never", s.failOn)
	}
	if err := s.loadOptions(command, inputs); err != nil {
		return err
	}
	destinations, err := s.parseDestinations()
	if err != nil {
		return err
	}
	s.ResolveScopes = slices.ContainsFunc(destinations, func(target destination) bool { return target.Name == "asff" })
	ctx, cancel, err := s.newTimeoutContext(command)
	if err != nil {
		return err
	}
	defer cancel()
	scanReport, err := s.runAudit(ctx, &s.Options)
	if err != nil {
		return err
	}
	switch written := writeReports(command, scanReport, destinations, s.verbose); {
	case !written || !scanReport.Summary.Complete:
		return exitCode(exitIncomplete)
	case scanReport.Failed():
		return exitCode(exitFindings)
	}
	return nil
}
