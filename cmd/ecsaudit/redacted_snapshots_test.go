package main

import (
	"encoding/json/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/fleettest"
)

// editJSON calls editObject for each object in the JSON file name, in post-order, and rewrites the file.
func (p *project) editJSON(name string, change func(object)) {
	p.t.Helper()
	var visit func(value any)
	visit = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				visit(element)
			}
		case object:
			for _, member := range value {
				visit(member)
			}
			change(value)
		}
	}
	var tree any
	requireNoError(p.t, json.Unmarshal(readFile(p.t, p.resolvePath(name)), &tree))
	visit(tree)
	encoded, err := json.Marshal(tree, json.Deterministic(true))
	requireNoError(p.t, err)
	writeFile(p.t, p.resolvePath(name), encoded)
}

// assertReplayMatches records and replays a snapshot. The replay must add no warning or error, and have a skip for each that it omits.
func (p *project) assertReplayMatches(arguments ...string) commandResult {
	p.t.Helper()
	live := p.runScan(append(arguments, "--record", "snapshot")...).listFindings()
	replayed := p.runScan(append(arguments, "--snapshot", "snapshot")...)
	actual, resultKeys := replayed.listFindings(), replayed.listResultKeys()
	for _, line := range actual {
		if !slices.Contains(live, line) {
			p.t.Errorf("the snapshot adds %s", line)
		}
	}
	for _, line := range live {
		if _, resultKey, _ := strings.Cut(line, " "); !slices.Contains(actual, line) && !slices.Contains(resultKeys, "skip "+resultKey) {
			p.t.Errorf("the replay omits %s without a skip", line)
		}
	}
	return replayed
}

func TestSnapshot_RedactedImageSkipsRevertCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pull-request")
	p.editJSON("plan.json", func(r object) {
		if change, ok := r["change"].(object); ok && r["type"] == "aws_ecs_task_definition" {
			change["before_sensitive"], change["after_sensitive"] = object{"container_definitions": true}, object{"container_definitions": true}
		}
	})
	p.assertReplayMatches("plan.json", "--source", "src").assertOutputContains("the deployed image of container")
}

func TestSnapshot_RedactedRepositorySkipsTagCheck(t *testing.T) {
	t.Parallel()
	p := newProject(t, "estate")
	p.markSensitive("terraform.tfstate", "container_definitions")
	p.assertReplayMatches("terraform.tfstate", "--source", "src").assertOutputContains("can be pushed again; scan without --snapshot")
}

func TestSnapshot_RedactedChangeSkipsUndeployedRevision(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	writeFile(t, p.resolvePath("main.tf"), "resource \"aws_ecs_service\" \"svc00000\" {\n  lifecycle {\n    ignore_changes = [task_definition]\n  }\n}\n")
	p.editJSON("terraform.tfstate", func(r object) {
		if attributes, ok := r["attributes"].(object); ok && attributes["container_definitions"] != nil {
			attributes["arn"], attributes["revision"] = ecsARNPrefix+"task-definition/svc00000:99", 99
			attributes["container_definitions"] = strings.Replace(attributes["container_definitions"].(string), "/svc00000:", "/svc00000:9", 1)
			r["sensitive_attributes"] = [][]object{{{"type": "get_attr", "value": "container_definitions"}}}
		} else if ok && attributes["task_definition"] != nil {
			attributes["task_definition"] = ecsARNPrefix + "task-definition/svc00000:99"
		}
	})
	p.runScan("terraform.tfstate", "--source", ".").assertFindingPresence(true, "task-definition-change-ignored")
	p.assertReplayMatches("terraform.tfstate", "--source", ".")
}

func newPulumiSecret(form, text string) object {
	return object{"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", form: text}
}

func TestPulumiSecret_PlaintextIsKnownAndSensitive(t *testing.T) {
	t.Parallel()
	arguments := []string{"pulumi.json", "--offline", "--pack", "security"}
	scanWithSecrets := func(wrap func(plaintext string) object, properties ...string) commandResult {
		p := newProject(t, "estate")
		p.editJSON("pulumi.json", func(r object) {
			propertyMaps := []any{r["inputs"], r["outputs"]}
			if r["subnets"] != nil {
				r["assignPublicIp"], propertyMaps = true, []any{r}
				if len(properties) > 0 {
					r["subnets"] = []string{"subnet-canary"}
				}
			}
			for _, propertyMap := range propertyMaps {
				for _, property := range properties {
					if values, _ := propertyMap.(object); values[property] != nil {
						plaintext, err := json.Marshal(values[property])
						requireNoError(t, err)
						values[property] = wrap(string(plaintext))
					}
				}
			}
		})
		p.runCommand(append([]string{"input"}, arguments...)...) // newCommandResult checks the output for the canary
		return p.runScan(arguments...)
	}
	plain := func(text string) object { return newPulumiSecret("plaintext", text) }
	expected := scanWithSecrets(nil).assertFindingPresence(true, "public-ip").listResultKeys()
	assertEqualLines(t, scanWithSecrets(plain, "networkConfiguration").listResultKeys(), expected)
	assertEqualLines(t, scanWithSecrets(plain, "subnets", "assignPublicIp").listResultKeys(), expected)
	assertEqualLines(t, scanWithSecrets(plain, "subnets", "networkConfiguration", "containerDefinitions", "taskDefinition", "name", "cluster", "desiredCount", "loadBalancers", "tags").listResultKeys(), expected)

	scanWithSecrets(func(string) object { return newPulumiSecret("ciphertext", "v1:abc") }, "networkConfiguration").assertFindingPresence(false, "public-ip").assertOutputContains("assign_public_ip is unknown")
	scanWithSecrets(func(string) object { return plain("canary") }, "networkConfiguration").assertExitCode(2).assertOutputContains("(networkConfiguration)", "was the file edited?")
}

func TestSensitiveTaskDefinition_RedactsRunningFamily(t *testing.T) {
	t.Parallel()
	for _, family := range []string{"canary", "svc00000-canary"} {
		p := newMarkableFleetProject(t, fleettest.New(1, 1))
		p.editFixture("task-definition/svc00000", "task-definition/"+family, `"family":"svc00000"`, `"family":"`+family+`"`,
			`"rolloutState":"COMPLETED"`, `"rolloutState":"FAILED","rolloutStateReason":"cannot start `+family+`:1"`)
		p.markSensitive("terraform.tfstate", "task_definition")
		assertNoSecrets(t, collectAllOutputs(p, "terraform.tfstate", "--record", "out/snapshot"))
		assertEqualLines(t, p.runScan("terraform.tfstate", "--snapshot", "out/snapshot").listFindings(), p.runScan("terraform.tfstate").assertFindingPresence(true, "revision-drift").listFindings())
	}
}

func TestFingerprint_IgnoresFamilyEqualToContainerName(t *testing.T) {
	t.Parallel()
	fingerprints := func(family string) (values []string) {
		p := newMarkableFleetProject(t, fleettest.New(1, 1))
		p.editFixture("task-definition/svc00000", "task-definition/"+family, `"family":"svc00000"`, `"family":"`+family+`"`)
		p.markSensitive("terraform.tfstate", "task_definition")
		for _, finding := range p.assertReplayMatches("terraform.tfstate", "--pack", "security").assertOutputContains("Container app").requireReport().Findings {
			values = append(values, finding.Fingerprint)
		}
		return values
	}
	assertEqualLines(t, fingerprints("app"), fingerprints("copy"))
}

func TestRemovedService_RedactsSensitiveValues(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(1, 1))
	p.editFixture("task-definition/svc00000", "task-definition/canary", `"family":"svc00000"`, `"family":"canary"`)
	before := object{"id": ecsARNPrefix + "service/shop/svc00000", "name": "svc00000", "cluster": "shop", "task_definition": ecsARNPrefix + "task-definition/canary:1"}
	p.writePlan(newChange(webService, "delete", before, nil, "!name", "!task_definition", "!network_configuration"))
	p.assertReplayMatches("plan.json", "--sweep", "--region", "us-east-1").assertExitCode(0)
	p.assertSnapshotOmits("canary", "service/shop/svc00000", "subnet-")
	if !strings.Contains(string(readFile(t, p.resolvePath("snapshot"))), "service/shop/(sensitive ") {
		t.Error("the snapshot does not hold the service, so nothing was tested")
	}

	p.writePlan(newChange(webService, "forget", before, nil, "!task_definition"))
	p.runCommand("input", "plan.json", "--sweep", "--region", "us-east-1").assertExitCode(0).assertOutputContains(`"family": "(sensitive1)"`)
}

func TestSensitiveTagMutability_IsRedactedInEveryOutput(t *testing.T) {
	t.Parallel()
	arguments := []string{"terraform.tfstate", "--source", "src"}
	expected := newProject(t, "estate").runScan(arguments...).assertFindingPresence(true, "mutable-image-tag").listResultKeys()
	for _, attribute := range []string{"image_tag_mutability", "image_tag_mutability_exclusion_filter"} {
		p := newProject(t, "estate")
		var repositories []string
		p.editJSON("aws.json", func(r object) {
			if r["imageTagMutability"] != nil {
				repositories = append(repositories, r["repositoryName"].(string))
			}
		})
		p.editJSON("terraform.tfstate", func(r object) {
			if resources, ok := r["resources"].([]any); ok {
				for _, name := range repositories {
					resources = append(resources, object{"mode": "managed", "type": "aws_ecr_repository", "name": name, "instances": []object{{
						"attributes":           object{"name": name, "repository_url": fleettest.Registry + "/" + name, "image_tag_mutability": "IMMUTABLE"},
						"sensitive_attributes": [][]object{{{"type": "get_attr", "value": attribute}}},
					}}})
				}
				r["resources"] = resources
			}
		})
		assertEqualLines(t, p.runScan(arguments...).listResultKeys(), expected)
		for name, content := range collectAllOutputs(p, append(arguments, "--record", "out/snapshot")...) {
			if actual := regexp.MustCompile(`"setting":\s*"(IM)?MUTABLE`).FindString(content); actual != "" {
				t.Errorf("%s shows %s", name, actual)
			}
		}
		p.assertReplayMatches(arguments...)
	}
}
