package ecsaudit.lib_test

import data.ecsaudit.fixture
import data.ecsaudit.lib

_with_rollout(new_tasks, old_revision) := fixture.service({"health": {"deployments": [
	{"primary": true, "revision": fixture.revision(5), "running_count": new_tasks},
	{"primary": false, "revision": fixture.revision(old_revision), "running_count": 2},
]}})

test_a_revision_runs_only_when_it_has_a_task if {
	lib.runs == "runs" with input as _with_rollout(1, 4)
	lib.runs == "runs" with input as _with_rollout(0, 5)
	lib.runs == "is set to run" with input as _with_rollout(0, 4)
	lib.runs == "is set to run" with input as fixture.service({"health": {"running_count": 0}})
}

test_a_task_set_runs_only_when_it_has_a_task if {
	document := fixture.service({"health": {"deployments": []}, "running": {"service": {"task_sets": [
		{"status": "PRIMARY", "revision": fixture.revision(5), "running_count": 0},
		{"status": "ACTIVE", "revision": fixture.revision(4), "running_count": 2},
	]}}})
	lib.runs == "is set to run" with input as document
}
