package ecsaudit.rules.deployment_rolled_back_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.deployment_rolled_back as rule

_latest(status) := fixture.service({"health": {"latest_deployment": {
	"status": status,
	"reason": "The circuit breaker tripped.",
	"revision": fixture.revision(6),
	"created_at": fixture.now - 3600,
}}})

_primary(state, age) := {"primary": true, "revision": fixture.revision(5), "state": state, "created_at": fixture.now - age}

_event(age) := {"at": fixture.now - age, "message": "(service web) rolling back to deployment ecs-svc/1."}

test_fires_from_the_history if {
	document := _latest("ROLLBACK_SUCCESSFUL")
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	contains(finding.message, "web:6 to web on 2026-12-31 23:00 UTC was rolled back (The circuit breaker tripped)")
	not "revision-drift" in finding.replaces
}

test_fires_and_replaces_drift_when_the_declared_revision_failed if {
	document := object.union(_latest("ROLLBACK_SUCCESSFUL"), {"declared": {"definition": {"revision": fixture.revision(6)}}})
	finding := fixture.only(rule.finding) with input as document
	"revision-drift" in finding.replaces
}

test_fires_while_rolling_back if {
	document := object.union(_latest("ROLLBACK_IN_PROGRESS"), {"health": {"deployments": [_primary("IN_PROGRESS", 86400)]}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "is being rolled back")
}

test_fires_from_the_events_alone if {
	document := fixture.service({"health": {"events": [_event(600)]}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "was rolled back")
}

test_fires_as_a_note_when_the_plan_deploys_something_else if {
	document := object.union(_latest("ROLLBACK_SUCCESSFUL"), {"plan": {"action": "update", "touched": true, "sets_revision": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_no_finding_after_a_later_success if {
	document := object.union(_latest("SUCCESSFUL"), {"health": {"events": [_event(7200)]}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_an_event_before_the_serving_deployment if {
	document := fixture.service({"health": {"events": [_event(90000)]}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_the_history_lags_behind_a_new_deployment if {
	document := object.union(_latest("ROLLBACK_SUCCESSFUL"), {"health": {"deployments": [_primary("IN_PROGRESS", 30)]}})
	count(rule.finding) == 0 with input as document
}
