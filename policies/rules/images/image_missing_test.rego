package ecsaudit.rules.image_missing_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.image_missing as rule

_pinned(tagged, pinned) := {"image": {
	"pinned_digest": "sha256:old",
	"ecr": {"tagged": {"status": tagged}, "pinned": {"status": pinned}},
}}

_missing := {"image": object.union(fixture.image("1.50.0"), {"ecr": {"tagged": {"status": "MISSING"}}})}

_missing_digest := fixture.with_container(_pinned("ACTIVE", "MISSING"))

_planned := fixture.service({"declared": {"definition": {"containers": [fixture.container(_missing)]}}})

test_fires_for_a_purged_digest if {
	finding := fixture.only(rule.finding) with input as _missing_digest
	finding.level == "error"
	contains(finding.message, "needs the image sha256:old (deployed as web:1.4.0), which is not in ECR")
	finding.replaces == ["image-stale"]
}

test_fires_for_an_archived_digest if {
	document := fixture.with_container(_pinned("ARCHIVED", "ARCHIVED"))
	finding := fixture.only(rule.finding) with input as document
	finding.fix == "archived"
}

test_fires_for_a_tag_without_a_pin if {
	document := fixture.with_container(_missing)
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "needs the image web:1.50.0")
}

test_fires_as_a_warning_for_what_only_the_plan_names if {
	document := object.union(_planned, {"plan": {"sets_revision": true, "registers": true}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_fires_as_a_warning_where_pinning_is_not_documented if {
	document := object.union(_missing_digest, {"declared": {"service": {"controller": "CODE_DEPLOY"}}})
	finding := fixture.only(rule.finding) with input as document
	finding.level == "warning"
}

test_no_finding_when_only_the_tag_is_missing if {
	document := fixture.with_container(_pinned("MISSING", "ACTIVE"))
	count(rule.finding) == 0 with input as document
}

test_no_finding_when_the_tag_is_pulled if {
	document := fixture.with_container(object.union(_pinned("ACTIVE", "MISSING"), {"version_consistency": "disabled"}))
	count(rule.finding) == 0 with input as document
}

test_fires_although_another_image_could_not_be_read if {
	document := object.union(fixture.with_container(_missing), {"unknown": {"images": "denied"}})
	count(rule.finding) == 1 with input as document
}

test_skips_another_registry if {
	document := fixture.with_container({"image": {"unreadable": "not ECR"}})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "not ECR")
}
