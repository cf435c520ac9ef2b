package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// The release build sets these with -ldflags. If they are empty, debug.ReadBuildInfo supplies the values.
var release, commit string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and how it was built",
		Args:  requireArgumentCount(0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), formatVersionLine())
			return err
		},
	}
}

func resolveVersion() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return cmp.Or(release, "devel")
}

func formatVersionLine() string {
	details := []string{runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	revision := commit
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = cmp.Or(revision, setting.Value)
			}
		}
	}
	if revision != "" {
		details = append([]string{"commit " + revision[:min(12, len(revision))]}, details...)
	}
	return fmt.Sprintf("ecsaudit %s (%s)", resolveVersion(), strings.Join(details, ", "))
}
