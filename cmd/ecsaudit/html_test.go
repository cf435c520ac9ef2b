package main

import (
	"crypto/sha256"
	"encoding/base64"
	"html"
	"regexp"
	"strings"
	"testing"

	"ecsaudit/internal/fleettest"
)

// newAllStatusesProject returns the "shop" fixture with a waived, a fixed and a new finding relative to baseline.json.
func newAllStatusesProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, "shop")
	p.runCommand("scan", "--skip-rule", "deployment-rolled-back", "--format", "json=baseline.json").assertExitCode(1)
	p.editFixture(`"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/web:2"`, `"taskDefinition":"arn:aws:ecs:us-east-1:123456789012:task-definition/web:1"`)
	writeFile(t, p.resolvePath(".ecsaudit.yaml"), "version: 1\nwaivers: [{rule: target-group-missing, service: search, reason: '=1+1', owner: search-team, expires: 2999-01-01}]\n")
	return p
}

func TestHTML_ContentSecurityPolicyAllowsOnlyInlineAssets(t *testing.T) {
	t.Parallel()
	fleet := fleettest.New(1, 1)
	fleet.Services[0].Declared["name"] = `"><script>x</script><img src=x onerror=y><style>`
	fleet.Services[0].Declared["image"] = "nginx"
	page := newFleetProject(t, fleet).runCommand("scan", "terraform.tfstate", "--format", "html").assertOutputContains("&lt;img src=x").stdout
	policy := "default-src 'none'; "
	for _, tag := range []string{"style", "script"} {
		if n := strings.Count(page, "<"+tag); n != 1 {
			t.Fatalf("the page has %d of <%s>", n, tag)
		}
		sum := sha256.Sum256([]byte(regexp.MustCompile("(?s)<" + tag + ">(.*)</" + tag + ">").FindStringSubmatch(page)[1]))
		policy += tag + "-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; "
	}
	if !strings.Contains(html.UnescapeString(page), `"Content-Security-Policy" content="`+policy+`base-uri 'none'; form-action 'none'"`) {
		t.Errorf("the policy is not %s", policy)
	}
	if externalReference := regexp.MustCompile(`<img|<link| (src|style)="|href="[^#]|url\(|@import`).FindString(page); externalReference != "" {
		t.Errorf("the page has %s", externalReference)
	}
}

func TestHTML_HasEverySectionAndValidAnchors(t *testing.T) {
	t.Parallel()
	page := newAllStatusesProject(t).runCommand("scan", ".", "absent.tfstate", "--baseline", "baseline.json", "--pack", "security", "--format", "html").assertExitCode(3).assertOutputContains(
		`"word sign">incomplete<`, "absent.tfstate", `data-standing="new" data-cluster="shop · 123456789012 · us-east-1" data-rule="deployment-rolled-back"`,
		"<b>1</b> fixed", "<dd>search-team</dd>", "<dd>2999-01-01</dd>", `<span class="tag">ECS.4</span>`, "What passed",
	).stdout
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if n := strings.Count(page, ` id="`+link[1]+`"`); n != 1 {
			t.Errorf("%s matches %d element IDs", link[0], n)
		}
	}
	newProject(t, "checkout").runCommand("scan", "plan.json", "--offline", "--format", "html").assertOutputContains("What this apply deploys", "<th>Before</th>")
}

func TestHTML_DoesNotShowSkippedChecksAsPassed(t *testing.T) {
	t.Parallel()
	p := newFleetProject(t, fleettest.New(40, 100))
	const passedTile = `<a class="passed"`
	p.runCommand("scan", "terraform.tfstate", "--source", "src", "--format", "html").assertOutputContains(passedTile)
	offline := p.runCommand("scan", "terraform.tfstate", "--offline", "--format", "html").assertOutputContains("Not at all (offline)", "not fully checked", `skipped">Not checked<`).stdout
	if strings.Contains(offline, passedTile) || regexp.MustCompile(`\d\d:\d\d UTC`).MatchString(offline) {
		t.Error("an offline page has a service that passed, or the time of the run")
	}
}
