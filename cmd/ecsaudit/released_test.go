package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"ecsaudit/scanner/result"
)

func TestReleasedFiles_StillOpen(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ release, prefix, directory, arguments string }{
		{"first", "", "shop", ""},
		{"first", "sensitive-", "shop", ""},
		{"second", "shop-", "shop", "terraform.tfstate --pack security"},
		{"second", "incidents-", "incidents", "terraform.tfstate"},
		{"second", "launch-", "launch", "plan.json --source src"},
	} {
		t.Run(test.release+"/"+test.prefix, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, test.directory)
			requireNoError(t, os.RemoveAll(p.resolvePath("snapshot.json")))
			requireNoError(t, os.CopyFS(p.dir, os.DirFS("../../testdata/released/"+test.release)))
			if test.prefix == "sensitive-" {
				p.markSensitive("terraform.tfstate", "cluster", "load_balancer", "container_definitions")
			}
			if test.release == "first" {
				p.runCommand("test", "policies").assertExitCode(0)
			}
			arguments := append(strings.Fields(test.arguments), "--config", "config.yaml", "--snapshot", test.prefix+"snapshot.json")
			released := newCommandResult(t, 0, string(readFile(t, p.resolvePath(test.prefix+"baseline.json"))), "").requireReport()
			current := p.runScan(arguments...).assertExitCode(1).requireReport()
			for _, finding := range slices.Concat(released.Findings, released.Waived) {
				if !slices.ContainsFunc(slices.Concat(current.Findings, current.Waived), func(other result.Finding) bool { return other.Fingerprint == finding.Fingerprint }) {
					t.Errorf("the replay lacks %s on %s, or its fingerprint changed", finding.Rule, finding.Resource)
				}
			}
			for _, finding := range p.runScan(append(arguments, "--baseline", test.prefix+"baseline.json")...).assertExitCode(0).requireReport().Findings {
				isNewDetection := finding.Rule == "deployment-stuck" && finding.Name == "no-hosts" // the release reported it only after an hour
				if finding.Level > result.Note && !finding.Baselined && !isNewDetection {
					t.Errorf("the baseline does not match %s on %s", finding.Rule, finding.Resource)
				}
			}
		})
	}
}
