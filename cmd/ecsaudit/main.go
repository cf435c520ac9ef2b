// Command ecsaudit audits Amazon ECS services against the Terraform or Pulumi that manages them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"ecsaudit/report"
)

// CI scripts depend on these exit codes.
const (
	exitClean      = 0
	exitFindings   = 1
	exitNotAudited = 2
	exitIncomplete = 3
)

// exitCode is an error that sets the exit code and prints no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// duplicateSignalWindow is the time after the first signal during which further signals are ignored. GNU timeout
// signals the process and then its process group.
const duplicateSignalWindow = time.Second

func main() {
	delayFirstGC()
	// Handling SIGPIPE turns a closed pipe into a write error. With signal.Ignore, Terraform would inherit the disposition.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, interrupt := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		interrupt(errors.New("the scan was interrupted"))
		time.Sleep(duplicateSignalWindow)
		signal.Stop(signals) // the next signal terminates the process
	}()
	os.Exit(executeCommand(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func executeCommand(ctx context.Context, arguments []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(arguments)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err == nil {
		return exitClean
	}
	if errors.Is(err, syscall.EPIPE) { // as in `ecsaudit rules | head`
		return exitNotAudited
	}
	for line := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(err.Error(), "\t", "  ")), "\n") {
		if line != "" {
			printMessage(stderr, line)
		}
	}
	return exitNotAudited
}

// printMessage writes line to stderr with control characters escaped. A write error cannot be reported, so it is ignored.
func printMessage(stderr io.Writer, line string) {
	_, _ = fmt.Fprintln(stderr, "ecsaudit:", report.EscapeControls(line))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ecsaudit",
		Short: "Audit Amazon ECS services against the Terraform that manages them",
		Long: `ecsaudit says, from a Terraform plan, what it deploys to Amazon ECS and whether the
tasks will start. It also compares your code with what runs, and says why a service
failed. It only reads.`,
		Example: `  ecsaudit scan                     this root module, or all those below it
  ecsaudit scan tfplan              a saved plan, as a pull-request gate
  ecsaudit status --sweep           what runs where
  ecsaudit why checkout             what is wrong with one service
  ecsaudit explain revision-drift`,
		Version:       resolveVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	// pflag prints each boolean flag as --name[=true|false], which makes the names hard to find.
	const booleanSuffix = "[=true|false]"
	cobra.AddTemplateFunc("plainSwitches", strings.NewReplacer(booleanSuffix, strings.Repeat(" ", len(booleanSuffix))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "FlagUsages |", "FlagUsages | plainSwitches |"))
	root.SetVersionTemplate(formatVersionLine() + "\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.AddCommand(newScanCommand(), newStatusCommand(), newWhyCommand(), newRulesCommand(), newExplainCommand(), newInputCommand(), newTestCommand(), newIAMPolicyCommand(), newVersionCommand())
	return root
}

// requireArgumentCount returns a validator that fails with description unless there are exactly count arguments.
func requireArgumentCount(count int, description string) cobra.PositionalArgs {
	return func(command *cobra.Command, arguments []string) error {
		if len(arguments) != count {
			return fmt.Errorf("`%s` takes %s", command.CommandPath(), description)
		}
		return nil
	}
}
