package main

import (
	"encoding/json/v2"
	"testing"
)

// The listener may attach a service's target group.
func TestMalformedChangedListener_MakesScanIncomplete(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	scanPlan := func(actions string, listener object) commandResult {
		p.writePlan(newChange(webService, "no-op", newServiceAttributes(1), newServiceAttributes(1)), newChange("aws_lb_listener.web", actions, listener, listener))
		return p.runScan("plan.json", "--offline")
	}
	malformed := object{"default_action": []object{{"target_group_arn": []string{"canary"}}}}
	if summary := scanPlan("update", malformed).assertExitCode(3).assertOutputContains("cannot read plan.json", "aws_lb_listener.web").requireReport().Summary; summary.Complete || summary.Services != 1 {
		t.Errorf("the summary is %+v", summary)
	}
	scanPlan("no-op", malformed).assertExitCode(0)
	scanPlan("update", object{"default_action": []object{{"target_group_arn": oldTargetGroupARN}}}).assertExitCode(0)
}

// The HCL has the service's waivers and location, and may declare more services.
func TestExpressService_InvalidHCLMakesScanIncomplete(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	express := object{"service_arn": ecsARNPrefix + "service/main/web"}
	p.writePlan(newChange("aws_ecs_express_gateway_service.web", "no-op", express, express))
	const block = "resource \"aws_ecs_express_gateway_service\" \"web\" {\n"
	writeFile(t, p.resolvePath("src/main.tf"), block+"}\n")
	p.runScan("plan.json", "--offline", "--source", "src").assertExitCode(0)
	writeFile(t, p.resolvePath("src/main.tf"), block)
	p.runScan("plan.json", "--offline", "--source", "src").assertExitCode(3).assertOutputContains("the HCL for plan.json cannot be used", "main.tf")
}

func TestRefreshOnlyPlan_ReportsDeletedServiceOffline(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	scanPlan := func(drift object, prior ...object) commandResult {
		plan, err := json.Marshal(object{
			"format_version": "1.2", "planned_values": object{}, "resource_drift": []object{drift},
			"prior_state": object{"values": object{"root_module": object{"resources": prior}}},
		}, json.FormatNilMapAsNull(true))
		requireNoError(t, err)
		writeFile(t, p.resolvePath("plan.json"), plan)
		return p.runScan("plan.json", "--offline")
	}
	assertEqualLines(t, scanPlan(newChange(webService, "delete", newServiceAttributes(1), nil)).assertExitCode(1).listFindings(), []string{"error service-missing " + webService})

	refreshed := object{"address": webService, "mode": "managed", "type": "aws_ecs_service", "name": "web", "values": newServiceAttributes(2)}
	if summary := scanPlan(newChange(webService, "update", newServiceAttributes(1), newServiceAttributes(2)), refreshed).assertExitCode(0).requireReport().Summary; summary.Services != 1 {
		t.Errorf("the summary is %+v", summary)
	}
}
