package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"

	"ecsaudit/internal/output"
	"ecsaudit/report"
)

// defaultWidth is the line width in columns for output that is not a terminal, such as a CI log.
const defaultWidth = 120

func findTerminalDescriptor(stream io.Writer) (descriptor int, ok bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// detectStyle returns the width and color settings for stream, which is nil for an output file.
func detectStyle(stream io.Writer) report.Style {
	style := report.Style{Width: defaultWidth, Version: resolveVersion()}
	if descriptor, ok := findTerminalDescriptor(stream); ok {
		style.Now = time.Now()
		style.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(descriptor); err == nil && width > 0 {
			style.Width = width
		}
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		style.Width = columns
	}
	return style
}

// newProgressReporter returns an OnAWSRead callback that prints the AWS call count to stderr, or nil if stderr is not a terminal.
func newProgressReporter(stderr io.Writer) func(calls func() int64) func() {
	const updateInterval = 250 * time.Millisecond
	if _, ok := findTerminalDescriptor(stderr); !ok || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func(calls func() int64) func() {
		startTime, stop, stopped := time.Now(), make(chan struct{}), make(chan struct{})
		go func() {
			defer close(stopped)
			for ticks := time.Tick(updateInterval); ; {
				select {
				case <-ticks:
					if finished := calls(); finished > 0 { // before the first call completes, a credential_process may be prompting
						output.PrintStatus(stderr, fmt.Sprintf("Reading AWS: %d calls, %s", finished, time.Since(startTime).Truncate(time.Second)))
					}
				case <-stop:
					output.PrintStatus(stderr, "")
					return
				}
			}
		}()
		return func() {
			close(stop)
			<-stopped
		}
	}
}
