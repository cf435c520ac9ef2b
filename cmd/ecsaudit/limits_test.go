package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"ecsaudit/internal/fleettest"
)

func TestInputLimits_RejectOversizedFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")

	writeFile(t, p.resolvePath("huge"), "{")
	requireNoError(t, os.Truncate(p.resolvePath("huge"), 5<<30)) // a sparse file uses no disk space
	p.runScan("huge").assertExitCode(2).assertOutputContains("larger than the limit of 4096 MiB")

	writeFile(t, p.resolvePath("state"), `{"version": 4, "serial": 1, "lineage": "a", "resources": []}`)
	for _, flag := range []string{"--baseline", "--snapshot", "--config"} {
		p.runScan("state", flag, "huge").assertExitCode(2).assertOutputContains("larger than the limit")
	}
	requireNoError(t, os.Rename(p.resolvePath("huge"), p.resolvePath("terraform.tfstate")))
	p.runScan().assertExitCode(2).assertOutputContains("larger than the limit of 4096 MiB")

	var zipBomb bytes.Buffer
	archive := zip.NewWriter(&zipBomb)
	for _, name := range []string{"tfplan", "tfconfig/m-/main.tf"} {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: 1 << 30})
		requireNoError(t, err)
	}
	requireNoError(t, archive.Close())
	writeFile(t, p.resolvePath("bomb"), zipBomb.Bytes())
	p.runScan("bomb").assertExitCode(2).assertOutputContains("unpacks to more than the limit")
}

func TestHCLLimits_RejectOversizedAndDeeplyNestedFiles(t *testing.T) {
	t.Parallel()
	formatLocals := func(expression string) string { return "locals {\n  a = " + expression + "\n}\n" }
	for name, test := range map[string][3]string{
		"size":               {"big.tf", "#" + strings.Repeat("x", 5<<20), "larger than the limit of 4 MiB"},
		"brackets":           {"deep.tf", formatLocals(strings.Repeat("[", 2<<20)), "nested deeper than the limit"},
		"disguised brackets": {"deep.tf", formatLocals(strings.Repeat(`["]",`, 30_000)), "nested deeper than the limit"},
		"operators":          {"deep.tf", formatLocals(strings.Repeat("!", 100_000) + "true"), "nested deeper than the limit"},
		"directives":         {"deep.tf", formatLocals(`"` + strings.Repeat("%{if true}", 30_000) + `"`), "nested deeper than the limit"},
		"JSON":               {"deep.tf.json", `{"locals": {"a": ` + strings.Repeat("[", 2<<20), "nested too deeply"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			writeFile(t, p.resolvePath(test[0]), test[1])
			p.runScan("--offline").assertExitCode(3).assertOutputContains(test[2])
		})
	}
}

func TestModuleSource_ForExpressionsAreNotEvaluated(t *testing.T) {
	t.Parallel()
	p := newProject(t, "first-apply")
	loops := strings.Repeat("[for x in [0,1,2,3,4,5,6,7,8,9] : ", 12) + "1" + strings.Repeat("]", 12)
	writeFile(t, p.resolvePath("src/z.tf"), "module \"loops\" {\n  source = ("+loops+")\n}\n")
	p.runScan("plan.json", "--source", "src", "--offline").assertOutputContains("mutable-image-tag")
}

func TestModuleCalls_ExponentialExpansionIsBounded(t *testing.T) {
	t.Parallel()
	p := newProject(t, "first-apply")
	calls := func(dir string) string {
		return fmt.Sprintf("module \"a\" {\n  source = %q\n}\nmodule \"b\" {\n  source = %[1]q\n}\n", dir)
	}
	writeFile(t, p.resolvePath("src/many.tf"), calls("./m0"))
	for i := range 40 {
		writeFile(t, p.resolvePath(fmt.Sprintf("src/m%d/main.tf", i)), calls(fmt.Sprint("../m", i+1)))
	}
	p.runScan("plan.json", "--source", "src", "--offline").assertExitCode(1).assertOutputContains("mutable-image-tag")
}

func TestCallCounts_AreBoundedForLargeFleet(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(100, 20))
	if errors := p.runScan("terraform.tfstate", "--source", "src").assertExitCode(1).requireReport().Summary.Errors; errors != 5 {
		t.Errorf("%d errors, expected 5", errors)
	}
	expected := map[string]int{
		"sts:GetCallerIdentity": 1, "ecs:DescribeServices": 10, "ecs:ListTaskDefinitions": 2, "ecs:DescribeTaskDefinition": 5,
		"ecs:ListTasks": 2, "ecs:DescribeTasks": 1, "elasticloadbalancing:DescribeTargetGroups": 1, "ecr:DescribeRepositories": 1, "ecr:DescribeImages": 100,
	}
	if actual := p.server.TakeCallCounts(); fmt.Sprint(actual) != fmt.Sprint(expected) {
		t.Errorf("the calls are %v", actual)
	}
}
