package ecsaudit.rules.execution_role_denied_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.execution_role_denied as rule

_with_requirement(overrides) := fixture.startup({"deploys": true, "permissions": [object.union(
	{
		"kind": "log_group", "container": "app", "setting": "logConfiguration", "name": "/ecs/web", "role": "web",
		"action": action, "resource": "arn:aws:logs:us-east-1:*:log-group:/ecs/web:*", "planned": true,
	},
	overrides,
) |
	some action in ["logs:CreateLogStream", "logs:PutLogEvents"]
]})

test_fires_with_the_statement_to_add if {
	finding := fixture.only(rule.finding) with input as _with_requirement({"met": false, "cause": "not_allowed"})
	contains(finding.message, "role web may not write to log group /ecs/web (logs:CreateLogStream, logs:PutLogEvents): no policy allows it.")
	json.unmarshal(finding.paste) == {
		"Effect": "Allow",
		"Action": ["logs:CreateLogStream", "logs:PutLogEvents"],
		"Resource": "arn:aws:logs:us-east-1:*:log-group:/ecs/web:*",
	}
}

test_fires_and_names_the_denying_policy if {
	every cause in ["denied", "boundary", "resource_policy"] {
		finding := fixture.only(rule.finding) with input as _with_requirement({"met": false, "cause": cause, "detail": "policy guard"})
		contains(finding.message, "policy guard")
		finding.fix == cause
	}
}

test_no_finding_when_allowed_or_undecided if {
	every overrides in [{"met": true}, {"detail": "it has a condition"}] {
		count(rule.finding) == 0 with input as _with_requirement(overrides)
	}
}
