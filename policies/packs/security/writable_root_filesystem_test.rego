package ecsaudit.rules.writable_root_filesystem_test

import data.ecsaudit.fixture
import data.ecsaudit.rules.writable_root_filesystem as rule

test_fires_when_writable if {
	document := fixture.with_container({"readonly_root": false})
	finding := fixture.only(rule.finding) with input as document
	contains(finding.message, "Container app of web can write")
}

test_no_finding_when_read_only if {
	document := fixture.service({})
	count(rule.finding) == 0 with input as document
}

test_no_finding_on_windows if {
	document := fixture.with_definition({"windows": true, "containers": [fixture.container({"readonly_root": false})]})
	count(rule.finding) == 0 with input as document
}
