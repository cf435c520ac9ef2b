package ecsaudit.rules.deployment_deadlock_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.deployment_deadlock as rule

_limits(tasks, least, most) := {"desired_count": tasks, "minimum_percent": least, "maximum_percent": most}

_planned(plan) := fixture.plan({"declared": {"service": _limits(1, 50, 150)}, "plan": plan})

test_fires_with_a_maximum_that_allows_a_new_task if {
	finding := fixture.only(rule.finding) with input as fixture.with_settings(_limits(3, 100, 130))
	finding.level == "warning"
	finding.paste == "deployment_maximum_percent = 134"
}

test_fires_as_an_error_when_the_plan_deploys if {
	deployment := {"causes": ["service_registries"], "uncertain": false}
	finding := fixture.only(rule.finding) with input as _planned({"action": "update", "touched": true, "deployment": deployment})
	finding.level == "error"
}

test_fires_as_a_warning_when_there_is_nothing_to_replace[plan] if {
	some plan in [
		{"action": "create", "deployment": {"causes": ["task_definition"], "uncertain": false}},
		{"action": "update"},
		{"action": "update", "deployment": {"causes": ["task_definition"], "uncertain": true}},
		{"action": "update", "deployment": {"causes": ["task_definition"], "uncertain": false}, "before": {"desired_count": 0}},
	]
	finding := fixture.only(rule.finding) with input as _planned(plan)
	finding.level == "warning"
}

test_no_finding_for[settings] if {
	some settings in [
		_limits(2, 100, 150), _limits(3, 100, 134), _limits(1, 0, 100), _limits(2, 50, 100), _limits(0, 100, 150),
		object.union(_limits(1, 100, 150), {"daemon": true}),
		object.union(_limits(1, 100, 150), {"strategy": "BLUE_GREEN"}),
		object.union(_limits(1, 100, 150), {"controller": "CODE_DEPLOY"}),
	]
	count(rule.finding) == 0 with input as fixture.with_settings(settings)
}

test_no_finding_when_auto_scaling_has_changed_the_count if {
	count(rule.finding) == 0 with input as fixture.service({"declared": {"service": _limits(1, 100, 150)}})
}
