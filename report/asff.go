package report

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"ecsaudit/scanner/result"
)

// The subset of the AWS Security Finding Format (ASFF) that the report uses. Field names are ASFF's.
type (
	asffFinding struct {
		SchemaVersion            string
		ID                       string `json:"Id"`
		ProductArn               string
		ProductName, CompanyName string
		GeneratorID              string `json:"GeneratorId"`
		AwsAccountID             string `json:"AwsAccountId"`
		CreatedAt, UpdatedAt     string
		Title, Description       string
		// Security Hub reads Severity and Types from the top level for a new finding, and from FindingProviderFields for an update.
		asffProviderFields
		FindingProviderFields asffProviderFields
		Remediation           struct{ Recommendation struct{ Text string } } `json:",omitzero"`
		Resources             []asffResource
		Compliance            struct {
			Status              string
			RelatedRequirements []string `json:",omitempty"`
		}
		RecordState   string
		ProductFields map[string]string
	}
	asffProviderFields struct {
		Severity struct{ Label, Original string }
		Types    []string
	}
	asffResource struct {
		Type      string
		ID        string `json:"Id"`
		Partition string `json:",omitzero"`
		Region    string `json:",omitzero"`
	}
)

// ASFF limits: string lengths, and the length of Compliance.RelatedRequirements.
const (
	maxASFFTitleBytes       = 256
	maxASFFTextBytes        = 512
	maxASFFDescriptionBytes = 1024
	maxASFFFieldBytes       = 2048
	maxASFFRequirements     = 32
)

// Placeholders for an unknown account or region. Security Hub rejects such a record, which is safer than importing it into the wrong account or omitting
// it.
const (
	unknownAccount = "000000000000"
	unknownRegion  = "us-east-1"
)

func renderASFF(out *bytes.Buffer, audit *result.Report, _ Style) error {
	var records []asffFinding
	rules, seen := indexRulesByID(audit), map[string]bool{}
	addRecord := func(finding *result.Finding, status, compliance, state string) {
		if seen[finding.Fingerprint] {
			return
		}
		seen[finding.Fingerprint] = true
		record := newASFFFinding(audit, finding, rules[finding.Rule])
		record.ProductFields["ecsaudit/status"], record.Compliance.Status, record.RecordState = status, compliance, state
		records = append(records, record)
	}
	for _, finding := range audit.Findings {
		addRecord(&finding, getBaselineStatus(audit, &finding), "FAILED", "ACTIVE")
	}
	for _, finding := range audit.Waived {
		addRecord(&finding, "waived", "FAILED", "ARCHIVED")
	}
	for _, replaced := range audit.Replaced {
		addRecord(replaced.Finding, "replaced", "FAILED", "ARCHIVED")
	}
	for _, finding := range audit.Fixed {
		addRecord(&finding, "fixed", "PASSED", "ARCHIVED")
	}
	for _, finding := range audit.Obsolete {
		addRecord(&finding, "removed", "NOT_AVAILABLE", "ARCHIVED")
	}
	return WriteJSON(out, append(records, buildASFFCoverage(audit)...))
}

// resolveASFFScope returns the account and region to import into. If either is unknown, it returns placeholders and false.
func resolveASFFScope(audit *result.Report, environment result.Environment) (scope result.Environment, isKnown bool) {
	inputScope := audit.InputScopes[environment.Input]
	environment.Account, environment.Region = cmp.Or(environment.Account, inputScope.Account), cmp.Or(environment.Region, inputScope.Region)
	if len(environment.Account) != len(unknownAccount) || environment.Region == "" {
		return result.Environment{Account: unknownAccount, Region: cmp.Or(environment.Region, unknownRegion)}, false
	}
	return result.Environment{Account: environment.Account, Region: environment.Region}, true
}

func newASFFFinding(audit *result.Report, finding *result.Finding, rule result.Rule) asffFinding {
	scope, isKnown := resolveASFFScope(audit, finding.Environment)
	record := asffFinding{
		SchemaVersion: "2018-10-08", ID: truncateBytes("ecsaudit/"+finding.Fingerprint, maxASFFTextBytes), GeneratorID: truncateBytes("ecsaudit/"+finding.Rule, maxASFFTextBytes),
		ProductArn:  "arn:" + scope.Partition() + ":securityhub:" + scope.Region + ":" + scope.Account + ":product/" + scope.Account + "/default",
		ProductName: "ecsaudit", CompanyName: "ecsaudit", AwsAccountID: scope.Account,
		CreatedAt: formatTimestamp(audit.AuditedAt), UpdatedAt: formatTimestamp(audit.AuditedAt),
		Title:       truncateBytes(cmp.Or(rule.Title, finding.Rule), maxASFFTitleBytes),
		Description: truncateBytes(cmp.Or(strings.TrimSpace(strings.Join(getMessageLines(finding), " ")), finding.Rule), maxASFFDescriptionBytes),
		Resources:   []asffResource{{Type: getASFFResourceType(finding.ARN), ID: truncateBytes(cmp.Or(finding.ARN, finding.Resource), maxASFFTextBytes)}},
	}
	if isKnown {
		record.Resources[0].Region = scope.Region
		if partition := scope.Partition(); slices.Contains([]string{"aws", "aws-cn", "aws-us-gov"}, partition) { // the only values that every region accepts
			record.Resources[0].Partition = partition
		}
	}
	record.Severity.Original = finding.Level.String()
	record.Severity.Label = [...]string{"INFORMATIONAL", result.Note: "LOW", result.Warning: "MEDIUM", result.Error: "HIGH"}[finding.Level]
	record.Types = []string{"Software and Configuration Checks/ECS Configuration"}
	if rule.SecuritySeverity != "" {
		record.Types = []string{"Software and Configuration Checks/AWS Security Best Practices"}
	}
	record.FindingProviderFields = record.asffProviderFields
	record.Remediation.Recommendation.Text = truncateBytes(finding.Fix, maxASFFTextBytes)
	record.Compliance.RelatedRequirements = rule.Aliases[:min(len(rule.Aliases), maxASFFRequirements)]
	record.ProductFields = buildASFFProductFields(finding)
	return record
}

func buildASFFProductFields(finding *result.Finding) map[string]string {
	values := map[string]string{"name": finding.Name, "cluster": finding.Cluster, "resource": finding.Resource, "input": finding.Input, "cause": finding.Cause}
	if finding.Location.File != "" {
		values["location"] = formatLocation(finding.Location)
	}
	if waiver := finding.Waiver; waiver != nil {
		values["waiver_reason"], values["waiver_owner"], values["waiver_expires"] = waiver.Reason, waiver.Owner, waiver.Expires
	}
	for i, difference := range finding.Differences[:min(len(finding.Differences), 2*maxDifferences)] {
		values["difference/"+strconv.Itoa(i+1)] = formatDifference(difference)
	}
	fields := map[string]string{}
	for key, value := range values {
		if value != "" {
			fields["ecsaudit/"+key] = truncateBytes(value, maxASFFFieldBytes)
		}
	}
	if snippet := strings.Join(escapeLines(finding.Snippet), "\n"); snippet != "" && len(snippet) <= maxASFFFieldBytes { // a truncated command is unsafe to run
		fields["ecsaudit/paste"] = snippet
	}
	return fields
}

func getASFFResourceType(arn string) string {
	for part, name := range map[string]string{":service/": "AwsEcsService", ":cluster/": "AwsEcsCluster", ":task-definition/": "AwsEcsTaskDefinition"} {
		if strings.Contains(arn, ":ecs:") && strings.Contains(arn, part) {
			return name
		}
	}
	return "Other"
}

// buildASFFCoverage returns one record per account and region, which is ACTIVE while any check there is skipped or the audit is incomplete.
func buildASFFCoverage(audit *result.Report) (records []asffFinding) {
	skips := map[result.Environment][]result.Skip{}
	for _, checked := range audit.Checked {
		if scope, isKnown := resolveASFFScope(audit, checked.Environment); isKnown {
			skips[scope] = nil
		}
	}
	for _, skip := range audit.Skipped {
		scope, _ := resolveASFFScope(audit, skip.Environment)
		skips[scope] = append(skips[scope], skip)
	}
	if len(skips) == 0 && !audit.Summary.Complete {
		scope, _ := resolveASFFScope(audit, result.Environment{})
		skips[scope] = nil
	}
	for _, scope := range slices.SortedFunc(maps.Keys(skips), func(a, b result.Environment) int { return cmp.Compare(a.Account+a.Region, b.Account+b.Region) }) {
		finding := result.Finding{
			Rule: "coverage", Resource: "AWS::::Account:" + scope.Account, Environment: scope, Level: result.Note,
			Fingerprint: strings.Join([]string{"coverage", scope.Account, scope.Region, strings.TrimPrefix(audit.Category, "ecsaudit/")}, "/"),
		}
		title, compliance, state := "Some ECS checks did not run", "NOT_AVAILABLE", "ACTIVE"
		switch {
		case !audit.Summary.Complete:
			title, finding.Level, finding.Message = "The ECS audit is incomplete", result.Error, strings.Join(audit.Problems, "; ")
		case len(skips[scope]) > 0:
			finding.Message = strings.Join(append([]string{summarizeSkips(skips[scope])}, audit.Omissions...), ". ")
		case len(audit.Omissions) > 0:
			finding.Message = strings.Join(audit.Omissions, ". ")
		default:
			title, compliance, state, finding.Message = "Every ECS check ran", "PASSED", "ARCHIVED", "The audit is complete, and no check was skipped."
		}
		record := newASFFFinding(audit, &finding, result.Rule{Title: title})
		record.Resources[0].Type, record.Compliance.Status, record.RecordState = "AwsAccount", compliance, state
		record.ProductFields = map[string]string{"ecsaudit/mode": audit.Summary.Mode}
		records = append(records, record)
	}
	return records
}

// truncateBytes escapes text and truncates it to limit bytes, which satisfies a limit in characters too.
func truncateBytes(text string, limit int) string {
	const ellipsis = "…"
	if text = EscapeControls(text); len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
