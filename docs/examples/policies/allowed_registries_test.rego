package ecsaudit.rules.allowed_registries_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.allowed_registries as rule

test_fires_for_docker_hub if {
	document := fixture.with_container({"image": {"registry": "docker.io"}})
	count(rule.finding) == 1 with input as document
}

test_no_finding_for_our_registry if {
	count(rule.finding) == 0 with input as fixture.service({})
}
