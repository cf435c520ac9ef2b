package cloudformation

import (
	"fmt"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/model"
)

var testStep = live.RegisterStep(&live.Step{Fact: model.FactStack, Calls: Calls})

// findOwner returns the owner of a service that runs web:2, in a stack whose template gives it taskDefinition.
func findOwner(t *testing.T, taskDefinition, serviceARN string) (owner unknown.Lookup[Owner]) {
	template := "Resources:\n  Service:\n    Properties:\n      TaskDefinition: " + taskDefinition
	account := livetest.StartAccount(t, fmt.Sprintf(`"stacks": [{"StackId": "id", "StackName": "app", "StackStatus": "UPDATE_COMPLETE", "Template": %q,
		"Parameters": [{"ParameterKey": "Number", "ParameterValue": "7"}],
		"Outputs": [{"OutputKey": "Revision", "ExportName": "shared", "OutputValue": "shared:5"}],
		"Resources": [
			{"LogicalResourceId": "Service", "PhysicalResourceId": "service-arn", "ResourceType": "AWS::ECS::Service"},
			{"LogicalResourceId": "Task", "PhysicalResourceId": %q, "ResourceType": "AWS::ECS::TaskDefinition"}]}]`, template, livetest.Scope.FormatECSARN("task-definition/web:1")))
	service := Service{ARN: serviceARN, RunningRevision: arn.ParseRevision("web:2", livetest.Scope)}
	FindOwners(testStep.Reader(account.Read()).Region(livetest.Scope), []Service{service}, func(_ string, lookup unknown.Lookup[Owner]) { owner = lookup })
	return owner
}

func TestFindOwners_EvaluatesTemplate(t *testing.T) {
	for expression, expected := range map[string]string{
		"!Ref Task": "web:1",
		"{'Fn::GetAtt': [Task, TaskDefinitionArn]}": "web:1",
		"web":                                "web:1",
		"!Sub '${AWS::StackName}:${Number}'": "app:7",
		"!Join [':', [web, !Ref Number]]":    "web:7",
		"!ImportValue shared":                "shared:5",
		"!If [Condition, 'web:1', 'web:2']":  "",
	} {
		owner := findOwner(t, expression, "service-arn").Value
		if owner == nil || owner.Stack != "app" || owner.DeclaredRevision(livetest.Scope).Name() != expected || owner.UnavailableReason == "" != (expected != "") {
			t.Errorf("%s: owner = %+v, expected revision %q", expression, owner, expected)
		}
	}
}

func TestFindOwners_ServiceInNoStackIsNotFound(t *testing.T) {
	livetest.AssertLookup(t, "owner", findOwner(t, "web:1", "other-arn"), livetest.NotFound)
}
