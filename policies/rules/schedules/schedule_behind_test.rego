package ecsaudit.rules.schedule_behind_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.schedule_behind as rule

_changes(path) := {"complete": true, "fields": [{"path": path, "declared": "a", "running": "b"}]}

_with_revision(number, path) := fixture.scheduled_task({
	"running": {"definition": {"revision": fixture.revision(number)}},
	"differences": {"definition": _changes(path)},
})

_undeployed_plan := fixture.scheduled_task({"plan": {"registers": true, "sets_revision": false, "touched": true, "changes": _changes("cpu")}})

test_fires_for_an_older_revision if {
	finding := fixture.only(rule.finding) with input as _with_revision(4, "containers.app.image")
	finding.message == "web runs web:4, which is older than the declared web:5 and differs from it."
	finding.at_most == "error"
}

test_fires_as_an_error_when_the_plan_does_not_update_it if {
	fixture.only(rule.finding).level == "error" with input as _undeployed_plan
	fixture.only(rule.finding).level == "note" with input as object.union(_undeployed_plan, {"config": {"ci_owns": []}})
}

test_fires_as_a_note_for_a_newer_revision_unless_more_than_images_differ if {
	fixture.only(rule.finding).level == "note" with input as _with_revision(6, "containers.app.image")
	finding := fixture.only(rule.finding) with input as _with_revision(6, "cpu")
	not finding.level
	contains(finding.paste, "resource: ")
}

test_no_finding_when_it_follows_or_nothing_differs if {
	count(rule.finding) == 0 with input as object.union(_with_revision(4, "cpu"), {"differences": {"definition": {"fields": []}}})
	follows := object.union(_undeployed_plan, {"schedule": {"follows_family": true}})
	count(rule.finding) == 0 with input as json.remove(follows, ["declared/definition/revision/number"])
}
