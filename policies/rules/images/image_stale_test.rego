package ecsaudit.rules.image_stale_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.image_stale as rule

_day := 86400

_old := {"status": "ACTIVE", "digest": "sha256:old", "tags": [], "index": false, "pushed_at": fixture.now - (30 * _day)}

_new := {"status": "ACTIVE", "digest": "sha256:new", "tags": ["latest"], "index": false, "pushed_at": fixture.now}

_image(rules) := object.union(fixture.image("latest"), {
	"pinned_digest": "sha256:old",
	"ecr": {"tagged": _new, "pinned": _old, "lifecycle": {"rules": rules, "images": [_old, _new]}},
})

_stale(rules) := fixture.with_container({"image": _image(rules)})

_rule(priority, tag_status, count_type, number) := {
	"priority": priority,
	"tag_status": tag_status,
	"tag_patterns": ["v*"],
	"storage_class": "standard",
	"count_type": count_type,
	"count": number,
	"action": "expire",
}

test_fires_when_the_tag_has_moved if {
	document := _stale([])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "still uses sha256:old")
	not finding.level
}

test_fires_as_an_error_under_an_age_rule if {
	document := _stale([_rule(1, "untagged", "sinceImagePushed", 35)])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "rule 1 will delete the old image after 2027-01-06 00:00 UTC")
	finding.level == "error"
}

test_fires_as_an_error_under_a_full_count_rule if {
	document := _stale([_rule(1, "any", "imageCountMoreThan", 2)])
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "after one more push")
}

test_fires_as_a_warning_under_a_unreached_count_rule if {
	document := _stale([_rule(1, "any", "imageCountMoreThan", 30)])
	finding := fixture.only(rule.finding) with input as document
	not finding.level
}

test_fires_as_a_warning_under_a_rule_for_other_tags if {
	document := _stale([_rule(1, "tagged", "sinceImagePushed", 1)])
	finding := fixture.only(rule.finding) with input as document
	not finding.level
}

test_fires_as_a_warning_when_an_earlier_rule_protects_it if {
	document := _stale([_rule(1, "untagged", "imageCountMoreThan", 30), _rule(2, "any", "sinceImagePushed", 1)])
	finding := fixture.only(rule.finding) with input as document
	not finding.level
}

test_no_finding_when_the_tag_has_not_moved if {
	document := fixture.with_container({"image": object.union(_image([]), {"pinned_digest": "sha256:new"})})
	count(rule.finding) == 0 with input as document
}

test_no_finding_without_a_pin if {
	document := fixture.with_container({"image": _image([]), "version_consistency": "disabled"})
	count(rule.finding) == 0 with input as document
}

test_no_finding_for_one_platform_of_an_index if {
	document := fixture.with_container({"image": object.union(_image([]), {"ecr": {"tagged": {"index": true, "pushed_at": _old.pushed_at}}})})
	count(rule.finding) == 0 with input as document
}

test_skips_an_absent_digest if {
	document := fixture.with_container({"image": fixture.image("latest")})
	count(rule.finding) == 0 with input as document
	some reason in rule.skip with input as document
	contains(reason, "no digest")
}
