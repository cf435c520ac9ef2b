package ecsaudit.lib_test

import data.ecsaudit.fixture
import data.ecsaudit.lib

test_a_word_is_quoted_only_where_the_shell_would_act_on_it if {
	every text, expected in {
		"shop/web:5": "shop/web:5",
		"": "''",
		"a b": "'a b'",
		"$(id)": "'$(id)'",
		"it's": `'it'\''s'`,
		"=ls": "'=ls'",
		"web\n": "'web\n'",
		`web["a"]`: `'web["a"]'`,
	} {
		lib.shell_word(text) == expected
	}
}

test_a_command_is_whole_or_empty if {
	expected := "aws ecs update-service --cluster shop --service web --force-new-deployment --region us-east-1"
	lib.update_service(["--force-new-deployment"]) == expected with input as fixture.service({})
	lib.update_service([]) == "" with input as fixture.without(fixture.service({}), ["cluster"])
	lib.update_service([]) == "" with input as fixture.without(fixture.service({}), ["region"])
}
