package link

import (
	"testing"

	"ecsaudit/internal/image"
	"ecsaudit/scanner/internal/resource"
)

func TestDependencyIndex_FindsDeletedRepositoryOfEitherProvider(t *testing.T) {
	const url = "123456789012.dkr.ecr.us-east-1.amazonaws.com/web"
	for address, attribute := range map[string]string{"aws_ecr_repository.web": "repository_url", "awscc_ecr_repository.web": "repository_uri"} {
		for action, expected := range map[string]string{"delete": address, "forget": ""} {
			document := formatPlan(formatChange(address, action, `{"`+attribute+`": "`+url+`"}`, "null", ""))
			index := NewDependencyIndex(New([]*resource.Input{openInput(t, "plan", document, "")}))
			if actual := index.FindDeletedRepository(image.Parse(url + ":1")); actual != expected {
				t.Errorf("%s of %s: got %q, expected %q", action, address, actual, expected)
			}
		}
	}
}
