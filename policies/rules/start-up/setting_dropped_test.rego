package ecsaudit.rules.setting_dropped_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.setting_dropped as rule

_key(overrides) := object.union(
	{"container": "app", "path": "enviroment", "nearest_set": false, "old_provider": false, "empty": false, "downloaded": false},
	overrides,
)

_with_dropped_keys(keys) := fixture.service({"declared": {"definition": {"dropped_keys": keys}}})

test_fires_once_for_all_keys if {
	keys := [_key({"path": "links_", "empty": true}), _key({"nearest": "environment"}), _key({"path": "networkMode", "elsewhere": "task"})]
	finding := fixture.only(rule.finding) with input as _with_dropped_keys(keys)
	contains(finding.message, "drops enviroment of container app, which ECS calls environment; networkMode of container app, which is a setting")
	finding.at == "definition.container_definitions.enviroment"
}

test_fires_for_an_old_provider if {
	finding := fixture.only(rule.finding) with input as _with_dropped_keys([_key({"path": "restartPolicy", "old_provider": true})])
	finding.fix == "upgrade"
}

test_no_finding_when_nothing_is_lost_or_the_key_is_in_a_downloaded_module if {
	count(rule.finding) == 0 with input as _with_dropped_keys([_key({"empty": true}), _key({"downloaded": true})])
}

test_skips_without_hcl_only_where_a_plan_registers if {
	count(rule.skip) == 0 with input as fixture.service({})
	count(rule.skip) == 1 with input as fixture.plan({"declared": {"definition": {"request": {"compatibilities": [], "sets": []}}}})
}

test_fires_as_a_note_only_if_every_key_is_redundant if {
	redundant := _key({"path": "networkMode", "elsewhere": "task", "redundant": true})
	alone := fixture.only(rule.finding) with input as _with_dropped_keys([redundant])
	alone.at_most == "note"
	mixed := fixture.only(rule.finding) with input as _with_dropped_keys([redundant, _key({})])
	mixed.at_most == "error"
}
