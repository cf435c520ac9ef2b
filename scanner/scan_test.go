package scanner

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
	"ecsaudit/scanner/config"
	"ecsaudit/scanner/result"
)

const (
	shopDirectory = "../testdata/states/shop"
	shopState     = shopDirectory + "/terraform.tfstate"
	shopSnapshot  = shopDirectory + "/snapshot.json"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newShopOptions() *Options {
	return &Options{Config: &config.File{}, Inputs: []string{shopState}, Snapshot: shopSnapshot, FailOn: result.Error}
}

// serveShopAccount points the AWS SDK at a loopback server for the shop's account.
func serveShopAccount(t *testing.T) {
	t.Helper()
	content, err := os.ReadFile(shopDirectory + "/aws.json")
	requireNoError(t, err)
	fixture, err := awstest.ParseFixture(content)
	requireNoError(t, err)
	server := awstest.StartServer(fixture)
	t.Cleanup(server.Close)
	for _, variable := range server.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func listFindingKeys(report *result.Report) (keys []string) {
	for _, finding := range report.Findings {
		keys = append(keys, finding.Rule+" "+finding.Name)
	}
	return keys
}

func TestScan_SnapshotReproducesLiveFindings(t *testing.T) {
	serveShopAccount(t)
	options, path := newShopOptions(), filepath.Join(t.TempDir(), "snapshot.json")
	options.Snapshot, options.Record = "", path
	liveReport, err := Scan(t.Context(), options)
	requireNoError(t, err)
	options.Snapshot, options.Record = path, ""
	replayed, err := Scan(t.Context(), options)
	requireNoError(t, err)
	if keys := listFindingKeys(liveReport); !slices.Contains(keys, "revision-drift web") || !slices.Equal(keys, listFindingKeys(replayed)) {
		t.Errorf("the live scan has %v, and its snapshot %v", keys, listFindingKeys(replayed))
	}
	if liveReport.Category != "ecsaudit/live" || replayed.Category != "ecsaudit/snapshot" {
		t.Errorf("the categories are %s and %s", liveReport.Category, replayed.Category)
	}
}

func TestScan_RejectsInvalidOptions(t *testing.T) {
	for expected, modify := range map[string]func(*Options){
		"remove --offline":          func(o *Options) { o.Offline = true },
		"--record saves":            func(o *Options) { o.Record = "out.json" },
		"is not a directory":        func(o *Options) { o.Source = shopState },
		"--var-file absent":         func(o *Options) { o.VarFiles = []string{"absent"} },
		"there is no pack":          func(o *Options) { o.Packs = []string{"other"} },
		"did you mean service-down": func(o *Options) { o.SkipRules = []string{"service-dwon"} },
		"nearest names are shop/we": func(o *Options) { o.Services = []string{"wep"} },
		"absent.tfstate":            func(o *Options) { o.Inputs = []string{"absent.tfstate"} },
	} {
		options := newShopOptions()
		modify(options)
		if _, err := Scan(t.Context(), options); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got the error %v, expected %q", err, expected)
		}
	}
}

func TestScan_UnreadableInputKeepsOtherFindings(t *testing.T) {
	options := newShopOptions()
	options.Inputs = append(options.Inputs, "absent.tfstate")
	report, err := Scan(t.Context(), options)
	requireNoError(t, err)
	if report.Summary.Complete || len(report.Problems) != 1 || !report.Failed() {
		t.Errorf("the problems are %q, and the summary is %+v", report.Problems, report.Summary)
	}
}

func TestWhy_DiagnosesExactlyOneService(t *testing.T) {
	report, err := DiagnoseService(t.Context(), newShopOptions(), "checkout")
	requireNoError(t, err)
	if len(report.Services) != 1 || len(report.Diagnosis.Timeline) == 0 {
		t.Errorf("got the services %v and the diagnosis %+v", report.Services, report.Diagnosis)
	}
	if _, err := DiagnoseService(t.Context(), newShopOptions(), "c*"); err == nil || !strings.Contains(err.Error(), "shop/catalog\n  shop/checkout") {
		t.Errorf("an ambiguous name gives the error %v", err)
	}
}

func TestStatusAndDocuments_CoverEveryService(t *testing.T) {
	report, err := Status(t.Context(), newShopOptions())
	requireNoError(t, err)
	documents, problems, err := BuildDocuments(t.Context(), newShopOptions())
	requireNoError(t, err)
	if len(report.Services) != 5 || len(documents) != 5 || len(problems) > 0 {
		t.Errorf("got %d rows, %d documents and the problems %q", len(report.Services), len(documents), problems)
	}
}

func TestBuildIAMPolicy_LimitsPullsToRepositoriesOfInputs(t *testing.T) {
	serveShopAccount(t)
	options := newShopOptions()
	options.Roles = []string{"arn:aws:iam::222222222222:role/audit"}
	iamPolicy, err := BuildIAMPolicy(t.Context(), options)
	requireNoError(t, err)
	statements := map[string]IAMStatement{}
	for _, statement := range iamPolicy.Statement {
		statements[statement.Sid] = statement
	}
	if slices.Contains(statements["Audit"].Action, "ecr:BatchGetImage") || !slices.Equal(statements["OtherAccounts"].Resource, options.Roles) ||
		!slices.Contains(statements["PullImages"].Resource, "arn:aws:ecr:us-east-1:123456789012:repository/web") {
		t.Errorf("got %+v", statements)
	}
}
