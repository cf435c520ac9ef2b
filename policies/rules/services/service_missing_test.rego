package ecsaudit.rules.service_missing_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.service_missing as rule

test_fires_for_a_deleted_service if {
	document := fixture.service({"health": {"status": "INACTIVE"}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "has been deleted")
	finding.replaces == ["*"]
}

test_fires_for_a_deleted_cluster if {
	document := fixture.service({"health": {"status": "CLUSTER_MISSING"}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "its cluster shop does not exist")
}

test_no_finding_for_an_active_service if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_one_that_is_yet_to_be_created if {
	document := fixture.without(fixture.plan({}), ["health"])
	count(rule.finding) == 0 with input as document
}

test_a_note_when_only_an_older_copy_holds_it if {
	document := fixture.service({"health": {"status": "MISSING"}, "link": {"superseded": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_a_note_that_hides_nothing_when_the_plan_creates_it_again if {
	document := fixture.without(fixture.plan({"plan": {"action": "create", "found_deleted": true}}), ["health"])
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
	not finding.replaces
}
