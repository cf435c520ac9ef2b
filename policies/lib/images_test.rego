package ecsaudit.lib_test

import data.ecsaudit.fixture
import data.ecsaudit.lib

_in_repository(setting, tag) := object.union(fixture.image(tag), {"ecr": {"mutability": {
	"setting": setting,
	"exclusions": ["dev-*"],
}}})

test_named_tags_are_floating[tag] if {
	some tag in ["latest", "stable", "main", "backend", "7", "v2", "3.12-slim", "22.04", "20-alpine3.19", "feedback"]
	lib.floats(fixture.image(tag)) with input as fixture.service({})
}

test_build_tags_are_not_floating[tag] if {
	some tag in ["v1.2.3", "7.1.1-alpine", "sha-e83a1f7", "build-20417", "20270101T1200", "ab1cd2e", "main_ab1cd2e", "417"]
	not lib.floats(fixture.image(tag)) with input as fixture.service({})
}

test_a_digest_does_not_float if not lib.floats(object.union(fixture.image("latest"), {"digest": "sha256:a"}))

test_mutability_follows_the_exclusions if {
	lib.floats(_in_repository("MUTABLE", "main")) with input as fixture.service({})
	not lib.floats(_in_repository("IMMUTABLE", "main")) with input as fixture.service({})
	lib.floats(_in_repository("IMMUTABLE_WITH_EXCLUSION", "dev-main")) with input as fixture.service({})
	not lib.floats(_in_repository("IMMUTABLE_WITH_EXCLUSION", "main")) with input as fixture.service({})
	lib.floats(_in_repository("MUTABLE_WITH_EXCLUSION", "main")) with input as fixture.service({})
	not lib.floats(_in_repository("MUTABLE_WITH_EXCLUSION", "dev-main")) with input as fixture.service({})
}

test_a_version_that_has_moved_floats if {
	lib.floats(object.union(fixture.image("1.4.0"), {"pinned_digest": "a", "ecr": {"tagged": {"digest": "b"}}}))
}

test_the_configuration_overrides_the_tag_pattern if {
	document := fixture.service({"config": {"floating_tags": ["ltsc*"], "fixed_tags": ["r*"]}})
	lib.floats(fixture.image("ltsc2022")) with input as document
	not lib.floats(fixture.image("r7")) with input as document
}

test_only_a_star_is_special_in_a_pattern if {
	lib.matches_any(["v[1*"], "v[1.2")
	not lib.matches_any(["v?"], "v1")
}
