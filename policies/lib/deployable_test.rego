package ecsaudit.lib_test

import data.ecsaudit.fixture
import data.ecsaudit.lib

_deploy := {"paste": "deploy"}

_absent_secret := {"kind": "secret", "name": "prod/db", "met": false, "cause": "absent", "planned": false}

test_guard_deployment_keeps_the_fix_of_a_valid_revision[side] if {
	some side in ["declared", "running"]
	lib.guard_deployment(side, _deploy) == _deploy with input as fixture.startup({"revision": fixture.revision(5)})
}

test_guard_deployment_replaces_the_fix_of_the_failing_side_only if {
	document := fixture.service({"declared_startup": {"declared": true, "secrets": [_absent_secret]}})
	guarded := lib.guard_deployment("declared", _deploy) with input as document
	guarded.paste == ""
	contains(guarded.advice, "secret prod/db")
	lib.guard_deployment("running", _deploy) == _deploy with input as document
}

test_guard_deployment_checks_the_running_revision if {
	document := fixture.startup({"revision": fixture.revision(5), "secrets": [_absent_secret]})
	guarded := lib.guard_deployment("running", _deploy) with input as document
	guarded.paste == ""
}

test_guard_deployment_checks_the_declared_image if {
	document := fixture.with_container({"image": {"ecr": {"tagged": {"status": "MISSING"}}}})
	guarded := lib.guard_deployment("declared", _deploy) with input as document
	contains(guarded.advice, "the image web:1.4.0")
}

test_gate_unless_redeployed_is_a_note_only_if_tasks_are_replaced[cause] if {
	some cause, expected in {"force_new_deployment": "note", "desired_count": "error"}
	document := fixture.plan({"plan": {"touched": true, "deployment": {"causes": [cause], "uncertain": false}}})
	lib.gate_unless_redeployed == expected with input as document
}

test_guard_deployment_checks_the_network_mode[mode] if {
	some mode, expected in {"awsvpc": "deploy", "bridge": ""}
	document := fixture.service({"declared": {"definition": {"network_mode": mode}}})
	guarded := lib.guard_deployment("declared", _deploy) with input as document
	guarded.paste == expected
}
