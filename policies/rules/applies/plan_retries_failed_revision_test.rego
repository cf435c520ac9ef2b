package ecsaudit.rules.plan_retries_failed_revision_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_retries_failed_revision as rule

_rollback := {"status": "ROLLBACK_SUCCESSFUL", "reason": "tasks failed to start", "revision": fixture.revision(6), "created_at": fixture.now - 600}

_retry_plan(overrides) := object.union(
	fixture.plan({
		"plan": {"action": "update", "sets_revision": true},
		"declared": {"service": {"revision": fixture.revision(6)}},
		"health": {"latest_deployment": _rollback},
		"startup": {"deploys": true, "secrets": [{"planned": false}]},
	}),
	overrides,
)

test_fires_for_the_revision_that_was_rolled_back if {
	finding := fixture.only(rule.finding) with input as _retry_plan({})
	startswith(finding.message, "The apply deploys web:6 to web again.")
}

test_no_finding_when_something_is_different if {
	pushed := fixture.container({"image": {"ecr": {"tagged": {"pushed_at": fixture.now}}}})
	every overrides in [
		{"declared": {"service": {"revision": fixture.revision(7)}}},
		{"declared": {"definition": {"containers": [pushed]}}},
		{"health": {"latest_deployment": {"status": "SUCCESSFUL"}}},
		{"startup": {"permissions": [{"planned": true}]}},
		{"plan": {"changes_surroundings": true}},
		{"plan": {"changed_settings": ["platform_version"]}},
		{"plan": {"sets_revision": false}},
	] {
		count(rule.finding) == 0 with input as _retry_plan(overrides)
	}
}
