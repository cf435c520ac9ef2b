package ecsaudit.rules.schedule_broken_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.schedule_broken as rule

_inactive := {"running": {"definition": {"status": "INACTIVE"}}}

_denial := {"kind": "revision", "name": "web:5", "role": "runner", "action": "ecs:RunTask", "resource": "arn:web:*", "met": false, "planned": false}

_with_requirement(requirement) := {"startup": {"launch": [requirement], "deploys": false}}

test_fires_for_a_deregistered_revision if {
	finding := fixture.only(rule.finding) with input as fixture.scheduled_task(_inactive)
	finding.message == "web will not start its task. It runs web:5, which is deregistered."
}

test_fires_for_each_cause_with_its_fix if {
	every requirement, fix in {
		{"kind": "cluster", "name": "shop", "place": "us-east-1", "met": false, "cause": "absent"}: "cluster",
		{"kind": "role", "name": "runner", "address": "aws_iam_role.runner", "met": false, "cause": "destroyed"}: "role",
		{"kind": "role", "name": "runner", "met": false, "cause": "not_trusted"}: "not_trusted",
		object.union(_denial, {"cause": "denied", "detail": "policy guard"}): "denied",
		object.union(_denial, {"cause": "boundary", "detail": "policy guard"}): "boundary",
	} {
		finding := fixture.only(rule.finding) with input as fixture.scheduled_task(_with_requirement(requirement))
		finding.fix == fix
		not contains(finding.message, "<undefined>")
	}
}

test_fires_with_a_statement_snippet if {
	finding := fixture.only(rule.finding) with input as fixture.scheduled_task(_with_requirement(object.union(_denial, {"cause": "not_allowed"})))
	json.unmarshal(finding.paste) == {"Effect": "Allow", "Action": ["ecs:RunTask"], "Resource": "arn:web:*"}
}

test_fires_at_a_lower_level_when_off_or_not_caused_by_the_plan if {
	every overrides, at_most in {{"schedule": {"enabled": false}}: "note", {"plan": {"touched": false}}: "warning", {}: "error"} {
		finding := fixture.only(rule.finding) with input as fixture.scheduled_task(object.union(_inactive, overrides))
		finding.at_most == at_most
	}
}

test_no_finding_when_it_can_start_or_the_plan_repairs_it if {
	every overrides in [
		{},
		_with_requirement(object.remove(_denial, ["met"])),
		object.union(_inactive, {"plan": {"sets_revision": true}}),
		object.union(_inactive, {"schedule": {"follows_family": true}, "plan": {"registers": true}}),
		{"schedule": {"missing": true, "expression": "at(2026-01-01T00:00:00)"}},
	] {
		count(rule.finding) == 0 with input as fixture.scheduled_task(overrides)
	}
}
