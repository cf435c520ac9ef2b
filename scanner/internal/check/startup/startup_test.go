package startup

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/internal/distinct"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/input"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	_ "ecsaudit/scanner/internal/live/all" // registers the loaders
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/model"
)

func TestChecks_CoverEveryRequirementList(t *testing.T) {
	facts := model.ListStartupFacts()
	for _, fact := range facts {
		if checksByFact[fact] == nil {
			t.Errorf("the list of model.Startup with fact %q has no check; call registerCheck", fact)
		}
	}
	for fact := range checksByFact {
		if !slices.Contains(facts, fact) {
			t.Errorf("the check with fact %q has no list in model.Startup", fact)
		}
	}
}

// loadData returns the data of the fake account in directory, or no data if directory has no aws.json.
func loadData(t *testing.T, directory string, request *live.Request) *live.Data {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(directory, "aws.json"))
	if os.IsNotExist(err) {
		return live.NewOffline(request, 0)
	}
	fixture, err := awstest.ParseFixture(content)
	if err != nil {
		t.Fatal(err)
	}
	server := awstest.StartServer(fixture)
	t.Cleanup(server.Close)
	for _, variable := range server.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	session, err := awsclient.NewSession(awsclient.Options{Permitted: live.ListCalls()})
	if err != nil {
		t.Fatal(err)
	}
	data := live.Read(t.Context(), session, request)
	t.Cleanup(data.Wait)
	return data
}

// analyzeScenario runs the checks of facts on a file in testdata/states, and returns the document of each workload by address.
func analyzeScenario(t *testing.T, path string, facts ...model.Fact) map[string]*model.Document {
	t.Helper()
	path = filepath.Join("../../../../testdata/states", path)
	inputs, failures := (&input.Opener{Offline: true}).Open(t.Context(), []input.Spec{{Path: path, Source: filepath.Join(filepath.Dir(path), "src")}})
	if len(failures) > 0 {
		t.Fatal(failures[0])
	}
	inventory := link.New(inputs)
	request := &live.Request{Inventory: inventory, Redactor: redact.NewRedactor(inventory), Needs: live.RequiredFacts{}}
	request.Needs.Add(facts...)
	results := Analyze(projection.New(inventory), loadData(t, filepath.Dir(path), request), request.Redactor, request.Needs)
	documents := map[string]*model.Document{}
	for _, service := range inventory.Services {
		documents[service.Address] = &model.Document{Unknown: map[model.Fact]string{}}
		results.Populate(documents[service.Address], service.Object, service.ID, link.ScheduleID{})
	}
	return documents
}

// listFailures returns "FACT KIND CAUSE" for each distinct requirement of document that is not met.
func listFailures(document *model.Document) (failures []string) {
	for fact, requirements := range cmp.Or(document.Startup, &model.Startup{}).GroupRequirementsByFact() {
		for _, requirement := range *requirements {
			if requirement.Met != nil && !*requirement.Met {
				failures = append(failures, fmt.Sprint(fact, " ", requirement.Kind, " ", requirement.Cause))
			}
		}
	}
	return distinct.Sorted(failures)
}

// workloadNamePattern matches the instance key of a module, or else the name of a resource in the root module.
var workloadNamePattern = regexp.MustCompile(`"([^"]+)"|^\w+\.(\w+)$`)

// The expected failures are model-labelled. Every other workload of a scenario must have none.
func TestAnalyze_ReportsOnlyExpectedFailures(t *testing.T) {
	for path, expected := range map[string]map[string]string{
		"grants/plan.json": {
			"no_deferred":       "permissions parameter not_allowed",
			"no_boundary":       "permissions secret boundary",
			"no_colons":         "secrets secret malformed",
			"no_database":       "permissions secret not_allowed",
			"no_exclusive":      "permissions secret not_allowed",
			"no_file":           "permissions environment_file not_allowed",
			"no_key_policy":     "permissions key resource_policy",
			"no_name_prefix":    "permissions secret not_allowed",
			"no_not_resource":   "permissions secret not_allowed",
			"no_override":       "permissions secret not_allowed",
			"no_parameter_key":  "permissions key not_allowed",
			"no_queue_only":     "permissions secret not_allowed",
			"no_reference":      "permissions secret not_allowed",
			"no_secret_by_name": "permissions parameter not_allowed",
			"no_secret_policy":  "permissions secret denied",
			"no_streams":        "permissions log_group not_allowed",
			"no_token":          "permissions image not_allowed",
			"no_via_service":    "permissions key not_allowed",
		},
		"paths/plan.json": {
			"half_isolated":      "network image no_route",
			"half_zones":         "load_balancers zone zone",
			"no_balancer_egress": "load_balancers traffic egress",
			"no_default_rules":   "network image egress",
			"no_endpoint_rule":   "network image endpoint_ingress",
			"no_exclusive":       "network image egress",
			"no_health_port":     "load_balancers health_check ingress",
			"no_nat_way_out":     "network image nat_without_route",
			"no_public_ip":       "network image no_public_ip",
			"no_public_registry": "network registry no_route",
			"no_range":           "load_balancers traffic ingress",
			"no_s3_gateway":      "network image no_route",
		},
		"launch/plan.json": {
			"absent_role":      "roles task_role absent",
			"bare_name":        "secrets parameter absent",
			"bounded_role":     "permissions secret boundary",
			"grant_removed":    "permissions secret not_allowed",
			"logs_renamed":     "log_groups log_group destroyed",
			"narrow_role":      "permissions secret not_allowed",
			"new_secret":       "permissions secret not_allowed",
			"retiring_secret":  "secrets secret scheduled_for_deletion",
			"secret_destroyed": "secrets secret destroyed",
		},
		"schedules/terraform.tfstate": {
			"bare-family": "launch revision not_allowed",
			"cut-off":     "network registry no_route",
			"elsewhere":   "launch revision not_allowed",
			"off":         "launch revision not_allowed",
			"untrusted":   "launch role not_trusted",
			"wrong-pass":  "launch task_role not_allowed",
		},
	} {
		t.Run(path, func(t *testing.T) {
			actual := map[string]string{}
			for address, document := range analyzeScenario(t, path, model.ListStartupFacts()...) {
				if failures := listFailures(document); len(failures) > 0 {
					match := workloadNamePattern.FindStringSubmatch(address)
					actual[match[1]+match[2]] = strings.Join(failures, "; ")
				}
			}
			if !maps.Equal(actual, expected) {
				t.Errorf("got %q, expected %q", actual, expected)
			}
		})
	}
}

func TestAnalyze_ReportsUnchangedServiceOnlyIfDependencyChanges(t *testing.T) {
	documents := analyzeScenario(t, "launch/plan.json", model.ListStartupFacts()...)
	if startup := documents["aws_ecs_service.already_broken"].Startup; startup != nil {
		t.Errorf("got %+v for a service that the plan does not affect", startup)
	}
	startup := documents["aws_ecs_service.grant_removed"].Startup
	if startup.Deploys || !slices.Contains(startup.DescribePlanned(), "its permissions") {
		t.Errorf("got %+v, expected planned permissions and no deployment", startup)
	}
}

func TestAnalyze_RunsOnlyNeededChecks(t *testing.T) {
	for address, document := range analyzeScenario(t, "paths/plan.json", model.FactRoles) {
		if startup := document.Startup; len(startup.Roles) == 0 || len(startup.Network)+len(startup.Permissions) > 0 {
			t.Errorf("%s: got %+v, expected only roles", address, startup)
		}
	}
}
