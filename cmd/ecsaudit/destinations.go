package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ecsaudit/internal/output"
	"ecsaudit/report"
	"ecsaudit/scanner/result"
)

// destination is an output format and its file. If file is empty, the output goes to stdout.
type destination struct {
	report.Format
	file string
}

// hasNotices reports whether the format has a field for the notices of the whole run.
func (d destination) hasNotices() bool {
	return !slices.Contains([]string{"junit", "gitlab", "asff"}, d.Name)
}

// parseDestinations parses the --format flags, and validates every output file before the scan starts.
func (s *scanCommand) parseDestinations() ([]destination, error) {
	if len(s.formatFlags) == 0 {
		s.formatFlags = []string{s.supportedFormats[0].Name}
	}
	var destinations []destination
	var files []string
	for _, flag := range s.formatFlags {
		name, file, hasFile := strings.Cut(flag, "=")
		format, err := s.supportedFormats.Find(name)
		if err != nil {
			return nil, err
		}
		if hasFile && file == "" {
			return nil, fmt.Errorf("--format %s names no file", flag)
		}
		if file == "-" {
			file = ""
		}
		for _, other := range destinations {
			if file == "" && other.file == "" && (format.Document || other.Document) {
				return nil, fmt.Errorf("%s and %s cannot share standard output; write one to a file, as in --format %s=FILE", other.Name, name, name)
			}
		}
		destinations, files = append(destinations, destination{format, file}), append(files, file)
	}
	return destinations, s.validateOutputFiles(files...)
}

// validateOutputFiles returns an error if one of files or the --record file is repeated, is not writable, or is an input.
func (s *commonOptions) validateOutputFiles(files ...string) error {
	files = slices.DeleteFunc(append(files, s.Record), func(file string) bool { return file == "" })
	for i, file := range files {
		if slices.ContainsFunc(files[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(file) }) {
			return fmt.Errorf("%s would be written twice; give each output its own file", file)
		}
	}
	// Directories and globs are expanded to files only during the scan, which then calls CheckInputs.
	s.CheckInputs = func(inputFiles []string) error {
		for _, file := range files {
			if err := output.CheckWritable(file, inputFiles...); err != nil {
				return err
			}
		}
		return nil
	}
	return s.CheckInputs(append([]string{s.Snapshot, s.Config.Path}, s.VarFiles...))
}

// writeReports renders scanReport to every destination, and reports whether all writes succeeded.
func writeReports(command *cobra.Command, scanReport *result.Report, destinations []destination, verbose bool) bool {
	stdout, stderr := command.OutOrStdout(), command.ErrOrStderr()
	written, usesStdout, isTableOnStdout := true, false, false
	// Write regular files first, because the reader of a stream may block or have exited.
	var files, streams []destination
	for _, target := range destinations {
		if target.file == "" || strings.HasPrefix(target.file, "/dev/") {
			streams = append(streams, target)
		} else {
			files = append(files, target)
		}
	}
	for _, target := range append(files, streams...) {
		style := detectStyle(nil)
		if target.file == "" {
			style = detectStyle(stdout)
			usesStdout, isTableOnStdout = true, isTableOnStdout || target.Name == "table"
		}
		style.Verbose = verbose
		rendered, err := target.Render(scanReport, style)
		if err == nil && target.file == "" {
			_, err = stdout.Write(rendered)
		} else if err == nil {
			err = output.WriteFile(target.file, rendered)
		}
		if err != nil {
			printMessage(stderr, err.Error())
			written = false
		}
	}
	// Print the cause of the exit code to stderr if stdout does not show it.
	if !isTableOnStdout {
		for _, problem := range scanReport.Problems {
			printMessage(stderr, "incomplete: "+problem)
		}
	}
	if !slices.ContainsFunc(destinations, destination.hasNotices) {
		for _, notice := range scanReport.Notices {
			printMessage(stderr, "notice: "+notice)
		}
	}
	if !usesStdout {
		printMessage(stderr, report.FormatSummary(scanReport))
	}
	return written
}
