package ecsaudit.rules.deployment_failed_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.deployment_failed as rule

_latest(status) := fixture.service({"health": {"latest_deployment": {
	"status": status,
	"reason": "The circuit breaker tripped.",
	"revision": fixture.revision(6),
	"created_at": fixture.now - 3600,
}}})

_primary(state, age) := {"primary": true, "revision": fixture.revision(5), "state": state, "created_at": fixture.now - age}

test_fires_for_a_failed_primary if {
	document := fixture.service({"health": {"deployments": [_primary("FAILED", 600)]}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	"service-down" in finding.replaces
}

test_fires_for_a_failed_rollback if {
	document := _latest("ROLLBACK_FAILED")
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "its rollback failed too")
}

test_fires_when_the_breaker_stopped_it if {
	document := _latest("STOPPED")
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "web:6")
}

test_no_finding_when_merely_stopped if {
	document := object.union(_latest("STOPPED"), {"health": {"latest_deployment": {"reason": "Stopped by a user."}}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_it_is_being_rolled_back if {
	document := object.union(_latest("ROLLBACK_REQUESTED"), {"health": {"deployments": [_primary("FAILED", 3600)]}})
	count(rule.finding) == 0 with input as document
}

test_skips_other_controllers if {
	count(rule.skip) == 1 with input as fixture.with_settings({"controller": "CODE_DEPLOY"})
	count(rule.skip) == 0 with input as fixture.service({})
}

test_no_finding_for_keyword_in_a_name if {
	stopped := {"status": "STOPPED", "reason": "Replaced by a deployment of failover-alarms:3.", "created_at": fixture.now - 600}
	count(rule.finding) == 0 with input as fixture.service({"health": {"latest_deployment": stopped}})
}
