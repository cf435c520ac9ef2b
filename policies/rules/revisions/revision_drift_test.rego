package ecsaudit.rules.revision_drift_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.revision_drift as rule

_image := {"path": "containers.app.image", "declared": "web:1.4.0", "running": "web:1.6.2"}

_memory := {"path": "memory", "declared": "1024", "running": "512"}

_comparison(fields) := {"fields": fields, "complete": true}

_drifted(fields) := fixture.service({
	"running": {"definition": {"revision": fixture.revision(7)}},
	"differences": {"definition": _comparison(fields)},
})

_with_ignore_changes(fields) := object.union(_drifted(fields), {"source": {"service_ignores": ["task_definition"]}})

_with_rollout := {"primary": true, "revision": fixture.revision(7), "state": "IN_PROGRESS", "created_at": fixture.now - 120}

test_fires_when_the_next_apply_goes_back if {
	document := _drifted([_image])
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "error"
	contains(finding.message, "web runs web:7, but Terraform declares web:5. The next apply will go back to web:5.")
	finding.differences == [_image]
}

test_fires_as_a_note_for_equal_contents if {
	document := _drifted([])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
	contains(finding.message, "contents are the same")
}

test_fires_as_a_note_when_ci_owns_the_difference if {
	document := _with_ignore_changes([_image])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
	contains(finding.message, "only in fields that CI owns")
}

test_fires_as_a_warning_beyond_what_ci_owns if {
	document := _with_ignore_changes([_image, _memory])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
	contains(finding.message, "differ in memory")
}

test_fires_as_a_note_when_ci_owns_everything if {
	document := object.union(_with_ignore_changes([_memory]), {"config": {"ci_owns": ["*"]}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_fires_as_a_note_for_a_looked_up_revision if {
	document := object.union(_drifted([_image]), {"link": {"revision_from": "lookup"}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_fires_as_a_warning_without_the_hcl if {
	document := fixture.without(_drifted([_image]), ["source"])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
	contains(finding.message, "may go back to web:5")
}

test_fires_as_a_warning_under_track_latest if {
	document := object.union(_drifted([_image]), {"declared": {"definition": {"track_latest": true}}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_fires_as_a_warning_in_a_plan_about_something_else if {
	document := object.union(_drifted([_image]), {"plan": {"action": "no-op", "touched": false}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "warning"
}

test_fires_as_a_note_during_an_apply if {
	document := object.union(_drifted([_image]), {"health": {"deployments": [_with_rollout]}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
	contains(finding.message, "just started")
}

test_fires_as_a_note_when_the_plan_replaces_it if {
	document := object.union(_drifted([_image]), {"plan": {"action": "update", "touched": true, "sets_revision": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.at_most == "note"
}

test_no_finding_on_the_declared_revision if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_an_ordinary_release if {
	document := object.union(_drifted([_image]), {"plan": {"sets_revision": true, "previous": {"revision": fixture.revision(7)}}})
	count(rule.finding) == 0 with input as document
}
