package ecsaudit.rules.log_group_missing_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.log_group_missing as rule

_group(container, overrides) := object.union(
	{"kind": "log_group", "container": container, "setting": "logConfiguration", "name": "/ecs/web", "place": "us-west-2", "planned": false},
	overrides,
)

test_fires_once_for_a_group_that_containers_share if {
	groups := [_group(container, {"met": false, "cause": "absent"}) | some container in ["app", "proxy"]]
	finding := fixture.only(rule.finding) with input as fixture.startup({"log_groups": groups})
	endswith(finding.message, "start. The logs of app, proxy go to log group /ecs/web, but it does not exist in us-west-2.")
}

test_fires_as_an_error_only_if_the_plan_is_the_cause if {
	every planned, at_most in {true: "error", false: "warning"} {
		group := _group("app", {"met": false, "cause": "absent", "planned": planned})
		finding := fixture.only(rule.finding) with input as fixture.plan(fixture.startup({"log_groups": [group]}))
		finding.at_most == at_most
	}
}

test_no_finding_when_it_exists if {
	count(rule.finding) == 0 with input as fixture.startup({"log_groups": [_group("app", {"met": true})]})
}

test_fires_as_warning_only_if_every_group_is_optional if {
	optional := _group("app", {"met": false, "cause": "absent", "optional": true})
	warning := fixture.only(rule.finding) with input as fixture.startup({"log_groups": [optional]})
	warning.level == "warning"
	contains(warning.message, "their logs are lost")
	not contains(warning.message, "not start")

	required := _group("proxy", {"met": false, "cause": "absent"})
	error := fixture.only(rule.finding) with input as fixture.startup({"log_groups": [optional, required]})
	[error.level, error.container] == ["error", "proxy"]
}
