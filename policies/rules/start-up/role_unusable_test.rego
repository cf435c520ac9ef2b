package ecsaudit.rules.role_unusable_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.role_unusable as rule

_with_requirement(role, startup) := fixture.startup(object.union(startup, {"roles": [object.union(
	{"kind": "task_role", "name": "web", "place": "account 123456789012", "planned": false},
	role,
)]}))

test_fires_as_an_error_for_a_missing_role if {
	finding := fixture.only(rule.finding) with input as _with_requirement({"met": false, "cause": "absent"}, {"last_started_at": fixture.now})
	finding.level == "error"
	finding.at == "definition.task_role_arn"
}

test_fires_at_a_lower_level_for_a_trust_policy_when_tasks_run if {
	every startup, level in {
		{"deploys": true, "last_started_at": fixture.now}: "error",
		{"running": false}: "error",
		{"last_started_at": fixture.now - 3600}: "warning",
		{"last_started_at": fixture.now - 3599}: "note",
	} {
		finding := fixture.only(rule.finding) with input as _with_requirement({"met": false, "cause": "not_trusted"}, startup)
		finding.level == level
		json.unmarshal(finding.paste).Principal.Service == "ecs-tasks.amazonaws.com"
	}
}

test_no_finding_when_it_trusts_tasks if {
	count(rule.finding) == 0 with input as _with_requirement({"met": true}, {})
}

test_fires_with_the_key_of_a_failed_condition if {
	role := {"met": false, "cause": "not_trusted", "detail": "aws:SourceArn"}
	finding := fixture.only(rule.finding) with input as _with_requirement(role, {})
	endswith(finding.message, "because of its condition on aws:SourceArn.")
	finding.fix == "condition"
	not finding.paste
}
