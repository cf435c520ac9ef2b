package ecsaudit.rules.task_definition_change_ignored_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.task_definition_change_ignored as rule

_image := {"path": "containers.app.image", "declared": "web:1.4.0", "running": "web:1.6.2"}

_memory := {"path": "memory", "declared": "1024", "running": "512"}

_comparison(fields) := {"fields": fields, "complete": true}

_undeployed := fixture.service({
	"source": {"service_ignores": ["task_definition"]},
	"running": {"definition": {"revision": fixture.revision(4)}},
	"differences": {"definition": _comparison([_memory])},
})

_registration_plan(fields) := fixture.plan({"plan": {"touched": true, "registers": true, "changes": _comparison(fields)}})

_with_hidden_edit(path) := fixture.service({"source": {"hidden_edits": _comparison([object.union(_image, {"path": path})])}})

test_fires_for_a_plan_that_leaves_the_service if {
	document := _registration_plan([_memory])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
	contains(finding.message, "with a change to memory, but web stays on web:5")
	finding.replaces == ["revision-drift"]
}

test_fires_as_a_note_when_that_already_runs if {
	document := object.union(_registration_plan([_memory]), {"differences": {"definition": _comparison([])}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_fires_as_a_note_under_code_deploy if {
	document := object.union(_registration_plan([_memory]), {"declared": {"service": {"controller": "CODE_DEPLOY"}}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_fires_for_an_image_that_ci_does_not_own if {
	document := _registration_plan([_image])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
}

test_fires_for_a_change_that_was_never_deployed if {
	finding := fixture.only(rule.finding) with input as _undeployed
	finding.level == "error"
	contains(finding.message, "The change to memory is not deployed")
}

test_fires_for_a_hidden_edit if {
	document := _with_hidden_edit("containers.app.environment.FLAG")
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
	finding.fix == "hidden"
}

test_fires_as_a_warning_for_a_hidden_image if {
	document := _with_hidden_edit("containers.app.image")
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_no_finding_for_a_hidden_edit_under_track_latest if {
	document := object.union(_with_hidden_edit("containers.app.user"), {"declared": {"definition": {"track_latest": true}}})
	count(rule.finding) == 0 with input as document
}

test_fires_as_a_note_in_a_plan_when_ci_deploys if {
	document := object.union(_registration_plan([_memory]), {"config": {"ci_owns": []}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
}

test_fires_as_a_warning_in_a_state_when_ci_deploys if {
	every state in [_undeployed, _with_hidden_edit("containers.app.user")] {
		document := object.union(state, {"config": {"ci_owns": []}})
		finding := fixture.only(rule.finding) with input as document
		finding.level == "warning"
	}
}

test_no_finding_for_a_hidden_image_that_ci_owns if {
	document := object.union(_with_hidden_edit("containers.app.image"), {"config": {"ci_owns": []}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_the_service_follows if {
	document := object.union(_registration_plan([_memory]), {"plan": {"action": "update", "touched": true, "sets_revision": true}})
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_terraform_registers_the_same_again if {
	document := _registration_plan([])
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_ci_is_ahead if {
	document := object.union(_undeployed, {"running": {"definition": {"revision": fixture.revision(6)}}})
	count(rule.finding) == 0 with input as document
}

test_skips_containers_that_cannot_be_evaluated if {
	document := fixture.service({"source": {"unevaluated": "no such file"}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "no such file")
}

test_fires_for_a_plan_of_the_definition_alone if {
	document := json.remove(_undeployed, ["declared/definition/revision/number"])
	finding := fixture.only(rule.finding) with input as document
	finding.level == "error"
}

test_fires_beside_drift_when_the_hidden_edit_runs if {
	document := object.union(_with_hidden_edit("memory"), {"source": {"hidden_edits_running": _comparison([_image])}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "note"
	finding.replaces == []
}

test_fires_as_a_warning_when_the_running_values_are_redacted if {
	redacted := {"fields": [], "complete": false}
	document := object.union(_with_hidden_edit("memory"), {"source": {"hidden_edits_running": redacted}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}
