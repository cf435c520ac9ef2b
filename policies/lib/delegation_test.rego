package ecsaudit.lib_test

import data.ecsaudit.fixture
import data.ecsaudit.lib

test_ci_owns_only_real_images_and_what_is_listed if {
	paths := {"containers.app.image", "containers.app.environment.image", "containers.app.environment.GIT_SHA", "cpu"}
	comparison := {"fields": [{"path": path} | some path in paths]}
	document := fixture.service({"config": {"ci_owns": ["containers.*.environment.GIT_*"]}})
	lib.beyond_ci(comparison) == {"containers.app.environment.image", "cpu"} with input as document
}

test_a_plan_that_leaves_a_service_off_its_definition_proves_delegation if {
	document := fixture.plan({"declared": {"service": {"revision": fixture.revision(7)}}})
	lib.delegated with input as document
	not lib.delegated with input as object.union(document, {"plan": {"action": "unplanned"}})
}
