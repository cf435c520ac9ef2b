package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const repositoryRoot = "../.."

func listManualPages(t *testing.T, root string) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	requireNoError(t, err)
	return append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "CHANGELOG.md"))
}

// extractCodeBlocks returns the fenced code blocks of page that are tagged with language.
func extractCodeBlocks(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(readFile(t, page), -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

func TestReadme_SampleMatchesOutput(t *testing.T) {
	t.Parallel()
	p := newReleaseArchiveProject(t)
	readme := p.resolvePath("README.md")
	command := regexp.MustCompile("`\\./ecsaudit (.*?)`").FindSubmatch(readFile(t, readme))[1]
	p.runCommand(strings.Fields(string(command))...).assertExitCode(1).assertOutputContains(strings.Split(extractCodeBlocks(t, readme, "text")[0], "\n\n")...)
}

func TestManual_SampleMatchesOutput(t *testing.T) {
	t.Parallel()
	sample := extractCodeBlocks(t, filepath.Join(repositoryRoot, "docs", "output.md"), "text")[0]
	newProject(t, "shop").runCommand(demoArguments...).assertExitCode(1).assertOutputContains(strings.Split(sample, "\n\n")...)
}

// newReleaseArchiveProject returns a project with the files that .goreleaser.yaml puts in a release archive.
func newReleaseArchiveProject(t *testing.T) *project {
	t.Helper()
	var release struct{ Archives []struct{ Files []string } }
	requireNoError(t, yaml.Unmarshal(readFile(t, filepath.Join(repositoryRoot, ".goreleaser.yaml")), &release))
	p, repository := newProject(t, ""), os.DirFS(repositoryRoot)
	for _, pattern := range release.Archives[0].Files {
		matches, err := fs.Glob(repository, pattern)
		requireNoError(t, err)
		for _, match := range matches {
			requireNoError(t, fs.WalkDir(repository, match, func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					writeFile(t, p.resolvePath(name), readFile(t, filepath.Join(repositoryRoot, name)))
				}
				return err
			}))
		}
	}
	return p
}

func TestMakeDemo_MatchesManualSamples(t *testing.T) {
	t.Parallel()
	p := newReleaseArchiveProject(t)
	onCall := extractCodeBlocks(t, p.resolvePath("docs/on-call.md"), "text")
	steps := []struct {
		code   int
		sample string
	}{{1, extractCodeBlocks(t, p.resolvePath("README.md"), "text")[0]}, {0, onCall[0]}, {1, onCall[1]}}
	commands := regexp.MustCompile(`(?m)^\tbin/ecsaudit ([^;\n]*)`).FindAllSubmatch(readFile(t, filepath.Join(repositoryRoot, "Makefile")), -1)
	if len(commands) != len(steps) {
		t.Fatalf("the demo has %d commands, expected %d", len(commands), len(steps))
	}
	for i, step := range steps {
		p.runCommand(strings.Fields(string(commands[i][1]))...).assertExitCode(step.code).assertOutputContains(strings.Split(step.sample, "\n\n")...)
	}
}

// Each page's commands run in order in the "shop" fixture, with the plan, state files and S3 object that the pages refer to.
func TestManual_CommandsRun(t *testing.T) {
	t.Parallel()
	invocation := regexp.MustCompile(`(?m)^(?:.*\| )?ecsaudit ([^#\n]*)`)
	for _, page := range listManualPages(t, repositoryRoot) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "shop")
			state := readFile(t, p.resolvePath("terraform.tfstate"))
			p.server.PutObject("states/prod/terraform.tfstate", state)
			writeFile(t, p.resolvePath("services.tfstate"), state)
			writeFile(t, p.resolvePath("definitions.tfstate"), state)
			writeFile(t, p.resolvePath("tfplan"), readFile(t, filepath.Join(fixturesDirectory, "first-apply", "plan.json")))
			for i, policy := range extractCodeBlocks(t, page, "rego") {
				name := []string{"allowed_registries.rego", "allowed_registries_test.rego"}[i]
				if policy != string(readFile(t, filepath.Join(repositoryRoot, "docs/examples/policies", name))) {
					t.Errorf("the guide's %s differs from the example", name)
				}
				writeFile(t, p.resolvePath("my-rules/"+name), policy)
			}
			for _, match := range invocation.FindAllStringSubmatch(strings.Join(extractCodeBlocks(t, page, "sh"), ""), -1) {
				command := p.newCommand(strings.Fields(match[1])...)
				command.Stdin = strings.NewReader(string(state))
				if output := p.collectResult(command, command.Run()); output.exitCode > exitFindings {
					t.Errorf("%s exits %d:\n%s%s", match[0], output.exitCode, output.stderr, output.stdout)
				}
			}
		})
	}
}

func TestManual_ConfigurationExamplesApply(t *testing.T) {
	t.Parallel()
	page := filepath.Join(repositoryRoot, "docs", "configuration.md")
	p := newProject(t, "shop")
	requireNoError(t, os.CopyFS(p.resolvePath("policies"), os.DirFS(filepath.Join(repositoryRoot, "docs/examples/policies"))))
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), extractCodeBlocks(t, page, "yaml")[0])
	p.editFile("mailer.tf", `resource "aws_ecs_task_definition"`, extractCodeBlocks(t, page, "hcl")[0]+`resource "aws_ecs_task_definition"`)
	var waived []string
	for _, finding := range p.runScan("--snapshot", "snapshot.json").assertExitCode(1).assertOutputContains("production-replicas", "root-user").requireReport().Waived {
		waived = append(waived, finding.Rule)
	}
	assertEqualLines(t, waived, []string{"target-group-missing", "mutable-image-tag"})
}

// The links must also work in a release archive, which has fewer files than a clone.
func TestManual_LinksResolve(t *testing.T) {
	t.Parallel()
	link := regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	for _, page := range listManualPages(t, newReleaseArchiveProject(t).dir) {
		for _, match := range link.FindAllStringSubmatch(string(readFile(t, page)), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(match[2], "-", "[- ]") + `$`)
			if content := readFile(t, target); match[2] != "" && !heading.Match(content) {
				t.Errorf("%s links to %s, which has no such heading", page, match[0])
			}
		}
	}
}
