package ecsaudit.rules.plan_reverts_deployment_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.plan_reverts_deployment as rule

_definition_override(number, tag) := {
	"revision": fixture.revision(number),
	"containers": [fixture.container({"image": fixture.image(tag)})],
}

_older_revision_plan := fixture.plan({
	"plan": {"action": "update", "sets_revision": true, "before": {"revision": fixture.revision(7)}},
	"running": {"definition": _definition_override(7, "1.6.2")},
})

_new_revision_plan(tag) := fixture.without(
	object.union(_older_revision_plan, {
		"plan": {"registers": true, "previous": _definition_override(5, "1.4.0")},
		"declared": {"definition": _definition_override(0, tag)},
	}),
	["declared/service/revision"],
)

_pushed(tag, at) := [fixture.container({"image": object.union(fixture.image(tag), {"ecr": {"tagged": {"pushed_at": at}}})})]

_refreshed(planned_at) := object.union(_new_revision_plan("1.4.0"), {
	"plan": {"previous": _definition_override(7, "1.6.2")},
	"declared": {"definition": {"track_latest": true, "containers": _pushed("1.4.0", planned_at)}},
	"running": {"definition": {"containers": _pushed("1.6.2", 200)}},
})

_literal := object.union(_older_revision_plan, {"link": {"revision_from": "literal"}})

test_fires_for_an_older_revision if {
	finding := fixture.only(rule.finding) with input as _older_revision_plan
	contains(finding.message, "from web:7 back to web:5")
}

test_fires_offline_on_the_number_alone if {
	document := fixture.without(_older_revision_plan, ["running/definition"])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "from web:7 back to web:5")
}

test_fires_for_a_new_revision_with_the_old_image if {
	document := _new_revision_plan("1.4.0")
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "from web:1.6.2 back to web:1.4.0")
}

test_fires_for_an_unchanged_literal if {
	document := object.union(_literal, {"plan": {"recorded_revision": fixture.revision(5)}})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "back to web:5")
}

test_fires_as_a_warning_after_a_saved_refresh if {
	document := _refreshed(100)
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
	contains(finding.message, "pushed earlier")
}

test_no_finding_for_a_newer_push_under_track_latest if {
	document := _refreshed(300)
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_a_release if {
	document := _new_revision_plan("2.0.0")
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_a_literal_that_was_lowered if {
	count(rule.finding) == 0 with input as _literal
}

test_no_finding_for_equal_contents if {
	document := object.union(_older_revision_plan, {"differences": {"definition": {"fields": [], "complete": true}}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_while_a_data_source_is_deferred if {
	document := fixture.without(_older_revision_plan, ["declared/service/revision"])
	count(rule.finding) == 0 with input as document
}

_unknown_image := {"containers": [fixture.container({"image": {"known": false}})]}

test_skips_an_unknown_deployed_image if {
	document := object.union(_new_revision_plan("1.4.0"), {"running": {"definition": _unknown_image}})
	rule.skip == {"the deployed image of container app is unknown or sensitive"} with input as document
}

test_no_finding_for_a_release_over_an_unknown_image if {
	document := object.union(_new_revision_plan("2.0.0"), {"running": {"definition": _unknown_image}})
	count(rule.skip) == 0 with input as document
}

test_skips_an_unknown_earlier_image if {
	document := object.union(_new_revision_plan("1.4.0"), {"plan": {"previous": _unknown_image}})
	rule.skip == {"the earlier image of container app is unknown or sensitive"} with input as document
}

test_skips_an_unreadable_deployed_image_under_track_latest if {
	unreadable := fixture.container({"image": object.union(fixture.image("1.6.2"), {"unreadable": "denied"})})
	document := object.union(_refreshed(100), {"running": {"definition": {"containers": [unreadable]}}})
	some reason in rule.skip with input as document
	endswith(reason, "denied")
}

test_skips_a_new_revision_offline if {
	document := object.union(fixture.without(_new_revision_plan("1.4.0"), ["running/definition"]), {"unknown": {"running_definition": "offline"}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "offline")
}
