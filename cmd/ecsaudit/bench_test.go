package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ecsaudit/internal/fleettest"
	"ecsaudit/report"
)

// runBenchmark measures a command in a new process, including process initialization.
func runBenchmark(b *testing.B, p *project, name, arguments string) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			command := p.newCommand(strings.Fields(arguments)...)
			command.Stdout = io.Discard
			if err := command.Run(); command.ProcessState.ExitCode() > exitFindings {
				b.Fatalf("%v: %s", err, command.Stderr)
			}
		}
	})
}

func BenchmarkCommands(b *testing.B) {
	p := newProject(b, "shop")
	for _, arguments := range []string{"--help", "rules", "explain revision-drift", "iam-policy", "scan --snapshot snapshot.json", "why checkout . --snapshot snapshot.json"} {
		runBenchmark(b, p, strings.Fields(arguments)[0], arguments)
	}
}

func BenchmarkScan(b *testing.B) {
	for _, size := range []int{10, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			fleet := fleettest.New(size, 20)
			fleet.UnrelatedResourceCount = 7
			p := newFleetProject(b, fleet)
			p.runCommand("scan", "terraform.tfstate", "--sweep", "--record", "snapshot.json", "--format", "json=baseline.json").assertExitCode(0)
			for _, test := range [][2]string{
				{"raw-state", "terraform.tfstate --offline"},
				{"shown-state", "state.json --offline"},
				{"plan", "plan.json --offline"},
				{"pulumi", "pulumi.json --offline"},
				{"source", "terraform.tfstate --offline --source src"},
				{"security", "terraform.tfstate --offline --pack security"},
				{"snapshot", "terraform.tfstate --snapshot snapshot.json"},
				{"sweep", "--sweep --snapshot snapshot.json"},
				{"baseline", "terraform.tfstate --snapshot snapshot.json --baseline baseline.json"},
			} {
				runBenchmark(b, p, test[0], "scan "+test[1])
			}
			runBenchmark(b, p, "status", "status terraform.tfstate --snapshot snapshot.json")
			runBenchmark(b, p, "why", "why svc00001 terraform.tfstate --snapshot snapshot.json")
			requireNoError(b, os.CopyFS(p.resolvePath("own"), os.DirFS(filepath.Join(repositoryRoot, "docs/examples/policies"))))
			runBenchmark(b, p, "policy", "scan terraform.tfstate --offline --policy own")
			runBenchmark(b, p, "input", "input terraform.tfstate --snapshot snapshot.json")
			fleet.ForEach = true
			runBenchmark(b, newFleetProject(b, fleet), "for_each", "scan terraform.tfstate --offline --source src")
		})
	}
}

func BenchmarkScale(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		runBenchmark(b, newFleetProject(b, fleettest.New(size, 20)), fmt.Sprint(size), "scan terraform.tfstate --offline --source src")
	}
}

// Each of the 10,000 services has a finding.
func BenchmarkFormats(b *testing.B) {
	p := newFleetProject(b, fleettest.New(10_000, 1))
	for _, format := range report.Formats.Names() {
		runBenchmark(b, p, format, "scan plan.json --offline --format "+format)
	}
}
