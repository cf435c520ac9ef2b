package report

import (
	"testing"

	"ecsaudit/scanner/result"
)

func TestDescribeField_AbbreviatesAndLabels(t *testing.T) {
	const registry = "111122223333.dkr.ecr.eu-west-1.amazonaws.com/"
	for _, test := range []struct{ path, before, after, expected string }{
		{"image", registry + "app:1", registry + "app:2", "image 1 → 2"},
		{"image", registry + "app:1", registry + "web:1", "image app:1 → web:1"},
		{"environment.DEBUG", result.Unset, result.Redacted, "variable DEBUG added"},
		{"environment.DEBUG", result.Redacted, result.Redacted, "variable DEBUG changed"},
		{"secrets.KEY", "name", result.Unset, "secret KEY removed"},
		{"network_configuration.subnets", "a, b", "b, c", "subnets a → c"},
		{"network_configuration.subnets", "a, b", "b", "subnets a removed"},
		{"taskRoleArn", "arn:aws:iam::111122223333:role/a", "arn:aws:iam::111122223333:role/b", "task role a → b"},
		{"taskRoleArn", "arn:aws:iam::1:role/a", "arn:aws:iam::2:role/a", "task role arn:aws:iam::1:role/a → arn:aws:iam::2:role/a"},
	} {
		if actual := describeField(test.path, result.ChangedField{Before: test.before, After: test.after}, false); actual != test.expected {
			t.Errorf("got %q, expected %q", actual, test.expected)
		}
	}
}
