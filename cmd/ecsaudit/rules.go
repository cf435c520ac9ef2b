package main

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"ecsaudit/report"
	"ecsaudit/scanner"
	"ecsaudit/scanner/result"
)

func (s *commonOptions) selectRules(command *cobra.Command) (*scanner.Selection, error) {
	if err := s.loadOptions(command, nil); err != nil {
		return nil, err
	}
	return scanner.SelectRules(s.RuleOptions)
}

func newRulesCommand() *cobra.Command {
	var options commonOptions
	var format string
	command := &cobra.Command{
		Use:   "rules",
		Short: "List the rules",
		Long:  "List the rules and their levels, as set by these flags and the configuration file.",
		Args:  requireArgumentCount(0, "no arguments; `ecsaudit explain RULE` shows one rule"),
		RunE: func(command *cobra.Command, _ []string) error {
			selection, err := options.selectRules(command)
			switch {
			case err != nil:
				return err
			case format == "json":
				return printJSON(command, selection.Rules())
			case format != "table":
				return fmt.Errorf("there is no format %q for rules; use table or json", format)
			}
			rendered, err := report.RenderRules(selection.Rules(), func(rule result.Rule) string {
				level := cmp.Or(selection.Level(rule.ID), rule.Level).String()
				if !selection.IsEnabled(rule) {
					level += " (off)"
				}
				return level
			}, detectStyle(command.OutOrStdout()))
			if err == nil {
				_, err = command.OutOrStdout().Write(rendered)
			}
			return err
		},
	}
	command.Flags().StringVar(&format, "format", "table", "table or json")
	options.addRuleFlags(command)
	return command
}

func newExplainCommand() *cobra.Command {
	var options commonOptions
	command := &cobra.Command{
		Use:               "explain RULE",
		Short:             "Explain a rule and its fix, with an example",
		Example:           "  ecsaudit explain revision-drift\n  ecsaudit explain CKV_AWS_334",
		Args:              requireArgumentCount(1, "one rule id; `ecsaudit rules` lists them"),
		ValidArgsFunction: completeRules,
		RunE: func(command *cobra.Command, arguments []string) error {
			selection, err := options.selectRules(command)
			if err != nil {
				return err
			}
			rules, err := selection.Find(arguments[0])
			if err != nil {
				return err
			}
			var pages [][]byte
			for _, rule := range rules {
				pages = append(pages, report.RenderExplanation(rule, detectStyle(command.OutOrStdout())))
			}
			_, err = command.OutOrStdout().Write(bytes.Join(pages, []byte("\n")))
			return err
		},
	}
	options.addRuleFlags(command)
	return command
}

func printJSON(command *cobra.Command, value any) error {
	var out bytes.Buffer
	err := report.WriteJSON(&out, value)
	if err == nil {
		_, err = out.WriteTo(command.OutOrStdout())
	}
	return err
}
