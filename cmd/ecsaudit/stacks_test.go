package main

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/awstest"
)

func (p *project) serveFixtureObject(fixture object) {
	p.t.Helper()
	fixture["account"], fixture["region"] = "123456789012", "us-east-1"
	fixture["clusters"] = []object{{"clusterArn": ecsARNPrefix + "cluster/shop", "clusterName": "shop", "status": "ACTIVE"}}
	encoded, err := json.Marshal(fixture)
	requireNoError(p.t, err)
	parsed, err := awstest.ParseFixture(encoded)
	requireNoError(p.t, err)
	p.expectedDenials = dependencyActions
	p.startServer(parsed)
}

func newSteadyStateService(name, revision string) object {
	return object{
		"serviceArn": ecsARNPrefix + "service/shop/" + name, "serviceName": name, "clusterArn": ecsARNPrefix + "cluster/shop", "status": "ACTIVE", "desiredCount": 1, "runningCount": 1,
		"deployments": []object{{"id": "ecs-svc/1", "status": "PRIMARY", "rolloutState": "COMPLETED", "runningCount": 1, "taskDefinition": ecsARNPrefix + "task-definition/" + revision}},
	}
}

func newStackResource(logical, kind, physical string) object {
	return object{"LogicalResourceId": logical, "ResourceType": "AWS::" + kind, "PhysicalResourceId": physical, "ResourceStatus": "CREATE_COMPLETE"}
}

// stackFixture describes the CloudFormation stack "storefront", which declares web:1 and job:1. By default its service runs web:2.
type stackFixture struct {
	property, template, status, runningRevision, controller string
	// paddingCount is the number of resources that precede the service, and unmanagedCount the number of services in no stack.
	paddingCount, unmanagedCount int
}

func (s stackFixture) newProject(t *testing.T) *project {
	t.Helper()
	const first = ecsARNPrefix + "task-definition/web:1"
	var definitions []object
	for i, name := range []string{"web:1", "web:2", "job:1"} {
		definitions = append(definitions, object{
			"taskDefinitionArn": ecsARNPrefix + "task-definition/" + name, "family": name[:3], "revision": name[4] - '0', "status": "ACTIVE",
			"containerDefinitions": []object{{"name": "web", "image": fmt.Sprint("docker.io/acme/web:1.0.", i), "environment": []object{{"name": "KEY", "value": "canary"}}}},
		})
	}
	services := []object{newSteadyStateService("web", cmp.Or(s.runningRevision, "web:2"))}
	services[0]["deploymentController"] = object{"type": cmp.Or(s.controller, "ECS")}
	for i := range s.unmanagedCount {
		services = append(services, newSteadyStateService(fmt.Sprint("stray", i), "job:1"))
	}
	resources := append(slices.Repeat([]object{newStackResource("Queue", "SQS::Queue", "queue")}, s.paddingCount),
		newStackResource("Service", "ECS::Service", ecsARNPrefix+"service/shop/web"), newStackResource("Task", "ECS::TaskDefinition", first),
		newStackResource("Job", "ECS::TaskDefinition", ecsARNPrefix+"task-definition/job:1"), newStackResource("Child", "CloudFormation::Stack", "id-of-child"))
	p := newProject(t, "")
	p.serveFixtureObject(object{"services": services, "taskDefinitions": definitions, "stacks": []object{{
		"StackName": "storefront", "StackId": "id-of-storefront", "StackStatus": cmp.Or(s.status, "UPDATE_COMPLETE"), "Resources": resources,
		"Template": cmp.Or(s.template, "Description: canary\nResources:\n  Service:\n    Properties:\n      TaskDefinition: "+cmp.Or(s.property, "!Ref Task")),
		"Parameters": []object{
			{"ParameterKey": "Given", "ParameterValue": first}, {"ParameterKey": "Hidden", "ParameterValue": "****"},
			{"ParameterKey": "Stored", "ParameterValue": "canary", "ResolvedValue": "web:1"},
		},
	}, {
		"StackName": "child", "StackId": "id-of-child", "StackStatus": "CREATE_COMPLETE",
		"Outputs": []object{{"OutputKey": "Arn", "OutputValue": first, "ExportName": "storefront-task"}},
	}}})
	return p
}

// formatRuleMessages returns the findings of rule as "LEVEL MESSAGE" lines, and its skips as "skip REASON" lines.
func (r commandResult) formatRuleMessages(rule string) string {
	r.t.Helper()
	var lines []string
	for _, finding := range r.requireReport().Findings {
		if finding.Rule == rule {
			lines = append(lines, fmt.Sprint(finding.Level, " ", finding.Message))
		}
	}
	for _, skip := range r.requireReport().Skipped {
		if skip.Rule == rule {
			lines = append(lines, "skip "+skip.Reason)
		}
	}
	return strings.Join(lines, "\n")
}

func (r commandResult) assertFinding(rule, start string) commandResult {
	r.t.Helper()
	if actual := r.formatRuleMessages(rule); !strings.HasPrefix(actual, start) || start == "" && actual != "" {
		r.t.Errorf("%s has the result %q, expected %q", rule, actual, start)
	}
	return r
}

func TestCloudFormation_ResolvesDeclaredRevision(t *testing.T) {
	t.Parallel()
	const (
		drift          = " web runs web:2, but the CloudFormation stack storefront declares web:1. "
		drifted        = "warning" + drift + "It stays so"
		unresolvedSkip = "skip the template of its CloudFormation stack does not show"
	)
	for name, test := range map[string]struct {
		stackFixture
		expected string
	}{
		"reference":             {stackFixture{}, drifted},
		"attribute":             {stackFixture{property: "!GetAtt Task.TaskDefinitionArn"}, drifted},
		"literal":               {stackFixture{property: "web:1"}, drifted},
		"parameter":             {stackFixture{property: "{Ref: Given}"}, drifted},
		"SSM parameter":         {stackFixture{property: "!Ref Stored"}, drifted},
		"nested stack":          {stackFixture{property: "{'Fn::GetAtt': [Child, Outputs.Arn]}"}, drifted},
		"export":                {stackFixture{property: "!ImportValue storefront-task"}, drifted},
		"built export":          {stackFixture{property: "{'Fn::ImportValue': !Sub '${AWS::StackName}-task'}"}, drifted},
		"joined":                {stackFixture{property: "!Join [':', [web, 1]]"}, drifted},
		"JSON":                  {stackFixture{template: "{\n\t\"Description\": \"\\ud83d\\ude00\", \"Resources\": {\"Service\": {\"Properties\": {\"TaskDefinition\": {\"Ref\": \"Task\"}}}}}"}, drifted},
		"large stack":           {stackFixture{paddingCount: 100}, drifted},
		"many services":         {stackFixture{unmanagedCount: 5}, drifted},
		"rolled back":           {stackFixture{status: "UPDATE_ROLLBACK_COMPLETE"}, drifted},
		"failed":                {stackFixture{status: "UPDATE_ROLLBACK_FAILED"}, "warning" + drift + "The stack is in the state"},
		"updating":              {stackFixture{status: "UPDATE_IN_PROGRESS"}, "note" + drift + "The stack is being changed"},
		"CodeDeploy":            {stackFixture{property: "web", controller: "CODE_DEPLOY"}, "note" + drift + "They differ only in fields that CI owns"},
		"no drift":              {stackFixture{runningRevision: "web:1"}, ""},
		"other task definition": {stackFixture{runningRevision: "job:1"}, "warning web runs job:1"},
		"condition":             {stackFixture{property: "!If [Big, !Ref Task, !Ref Job]"}, unresolvedSkip},
		"hidden":                {stackFixture{property: "!Ref Hidden"}, unresolvedSkip},
		"looked up":             {stackFixture{property: "'{{resolve:ssm:canary:1}}'"}, unresolvedSkip},
		"broken":                {stackFixture{template: "canary: [}"}, unresolvedSkip},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := test.newProject(t)
			p.runScan("--sweep", "--record", "snapshot.json").assertExitCode(0).assertFinding("revision-drift", test.expected).assertOutputContains("web in cluster shop belongs to the CloudFormation stack storefront")
			p.runScan("--sweep", "--snapshot", "snapshot.json").assertExitCode(0).assertFinding("revision-drift", test.expected)
			if strings.Contains(string(readFile(t, p.resolvePath("snapshot.json"))), "canary") {
				t.Error("the snapshot holds a secret")
			}
		})
	}
}

func TestCloudFormation_QueriesSmallerOfStacksAndServices(t *testing.T) {
	t.Parallel()
	for unmanagedCount, expected := range map[int]map[string]int{
		1:  {"cloudformation:DescribeStackResources": 2, "cloudformation:GetTemplate": 1},
		20: {"cloudformation:ListStacks": 1, "cloudformation:ListStackResources": 2, "cloudformation:GetTemplate": 1},
	} {
		p := stackFixture{runningRevision: "web:1", unmanagedCount: unmanagedCount}.newProject(t)
		p.runScan("--sweep").assertExitCode(0).assertFinding("service-unmanaged", "warning stray0 is in cluster shop, and no input manages it. If it is deleted")
		calls := p.server.TakeCallCounts()
		maps.DeleteFunc(calls, func(call string, _ int) bool { return !strings.HasPrefix(call, "cloudformation:") })
		if !maps.Equal(calls, expected) {
			t.Errorf("with %d other services, the calls are %v", unmanagedCount, calls)
		}
	}
}

func TestCloudFormation_FailedCallIsSkip(t *testing.T) {
	t.Parallel()
	const unknownOwnerMessage, stackOwnerMessage = "It is unknown if a CloudFormation stack owns it", "belongs to the CloudFormation stack"
	for action, test := range map[string]struct {
		stackFixture
		expected string
	}{
		"DescribeStackResources": {stackFixture{}, unknownOwnerMessage},
		"ListStacks":             {stackFixture{unmanagedCount: 5}, unknownOwnerMessage},
		"ListStackResources":     {stackFixture{unmanagedCount: 5}, unknownOwnerMessage},
		"GetTemplate":            {stackFixture{}, stackOwnerMessage},
		"DescribeStacks":         {stackFixture{}, stackOwnerMessage},
		"ListExports":            {stackFixture{property: "!ImportValue storefront-task"}, stackOwnerMessage},
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			p := test.newProject(t)
			p.server.InjectFaults(failAction("cloudformation:"+action, awstest.Denied))
			p.runScan("--sweep").assertExitCode(0).assertFinding("revision-drift", "skip ").assertOutputContains(test.expected, "some checks were skipped: AWS denied cloudformation:"+action)
			p.server.InjectFaults(failAction("cloudformation:"+action, awstest.Expired))
			p.runScan("--sweep").assertExitCode(3).assertFinding("revision-drift", "skip ").assertOutputContains(test.expected)
		})
	}
}

func TestCloudFormation_IsSkippedForOlderSnapshot(t *testing.T) {
	t.Parallel()
	p := stackFixture{}.newProject(t)
	p.runScan("--sweep", "--record", "snapshot.json").assertExitCode(0)
	p.editFile("snapshot.json", `"stacks"`, `"other"`)
	p.runScan("--sweep", "--snapshot", "snapshot.json").assertExitCode(0).assertFinding("revision-drift", "skip the snapshot does not hold").assertOutputContains("record it again", "It is unknown if")
}
