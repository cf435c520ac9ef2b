package ecsaudit.rules.secret_missing_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.secret_missing as rule

_with_requirement(overrides) := fixture.startup({"secrets": [object.union(
	{"kind": "secret", "container": "app", "setting": "secrets", "variable": "TOKEN", "name": "shop/token", "place": "us-east-1", "planned": false},
	overrides,
)]})

test_fires_for_each_cause if {
	every cause in ["absent", "scheduled_for_deletion", "no_value", "ambiguous_arn", "malformed", "name_of_secret"] {
		finding := fixture.only(rule.finding) with input as _with_requirement({"met": false, "cause": cause})
		finding.level == "error"
		contains(finding.message, "reads TOKEN from secret shop/token, but ")
	}
}

test_fires_as_a_warning_for_a_new_secret_without_a_value if {
	finding := fixture.only(rule.finding) with input as _with_requirement({"met": false, "cause": "no_value_yet"})
	finding.level == "warning"
}

test_fires_as_a_warning_when_desired_count_is_zero if {
	document := object.union(_with_requirement({"met": false, "cause": "absent"}), {"startup": {"wanted": false}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_no_finding_when_it_exists_or_is_unknown if {
	every overrides in [{"met": true}, {"detail": "AWS denied it"}] {
		count(rule.finding) == 0 with input as _with_requirement(overrides)
	}
}
