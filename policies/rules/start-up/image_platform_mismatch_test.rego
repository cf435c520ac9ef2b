package ecsaudit.rules.image_platform_mismatch_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.image_platform_mismatch as rule

_image := {"kind": "image", "container": "app", "setting": "image", "name": "web:2.0.0", "place": "linux/amd64", "planned": true}

_arm_image := fixture.startup({"platforms": [object.union(_image, {"met": false, "cause": "other_platform", "detail": "linux/arm64"})]})

_with_requirement(containers) := object.union(_arm_image, {side: {"definition": {"containers": containers}} | some side in ["declared", "running"]})

test_fires_with_the_platform_snippet if {
	finding := fixture.only(rule.finding) with input as _arm_image
	endswith(finding.message, "Container app runs on linux/amd64, but image web:2.0.0 is built only for linux/arm64.")
	finding.level == "error"
	contains(finding.paste, `"ARM64"`)
}

test_fires_with_nothing_snippet_beside_another_container if {
	finding := fixture.only(rule.finding) with input as _with_requirement([fixture.container({}), fixture.container({"name": "proxy"})])
	finding.paste == ""
}

test_fires_as_a_warning_for_a_container_that_is_not_essential if {
	finding := fixture.only(rule.finding) with input as _with_requirement([fixture.container({"essential": false})])
	finding.level == "warning"
}

test_no_finding_when_there_is_a_build_or_that_is_unknown if {
	count(rule.finding) == 0 with input as fixture.startup({"platforms": [_image, object.union(_image, {"met": true})]})
}
