package ecsaudit.rules.plan_stops_service_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_stops_service as rule

_destroyed(before) := fixture.without(
	fixture.plan({"kind": "destroyed_service", "plan": {"action": "delete", "before": before}}),
	["declared/service", "running/service"],
)

test_fires_when_the_service_is_destroyed if {
	finding := fixture.only(rule.finding) with input as _destroyed({})
	finding.message == "The apply destroys web, and stops its 2 tasks."
}

test_fires_for_a_daemon if {
	count(rule.finding) == 1 with input as _destroyed({"desired_count": 0, "daemon": true})
}

test_fires_when_the_count_becomes_zero if {
	finding := fixture.only(rule.finding) with input as fixture.plan({"declared": {"service": {"desired_count": 0}}})
	finding.at == "desired_count"
}

test_no_finding_when_desired_count_is_zero if {
	count(rule.finding) == 0 with input as _destroyed({"desired_count": 0})
}

test_no_finding_when_one_task_stays if {
	count(rule.finding) == 0 with input as fixture.plan({"declared": {"service": {"desired_count": 1}}})
}
