// Package ssm loads the metadata of parameters from AWS Systems Manager. No call returns a parameter's value.
package ssm

import (
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const maxNamesPerCall = 50

// Parameter is the metadata of a parameter.
type Parameter struct {
	// Key is the ID, alias or ARN of its KMS key, or empty.
	Key string `json:"key,omitzero" text:"name"`
}

// Parameters is keyed by Scope.Key(name), where name has no leading slash.
var Parameters = live.Register(&live.Loader[Parameter]{
	Fact:     model.FactSecrets,
	Calls:    []awsclient.Call{{Permission: "ssm:DescribeParameters", Limit: &awsclient.Limit{Burst: 3, PerSecond: 3}}},
	Snapshot: live.Section[Parameter]{Name: "parameters"},
	Fetch:    live.FetchByRegion(fetchParameters),
})

func fetchParameters(r *live.Region, names []string, cache *live.Cache[Parameter]) {
	var variants []string
	for _, name := range names {
		variants = append(variants, "/"+name)
		if !strings.Contains(name, "/") { // a name outside any path is stored with or without the slash
			variants = append(variants, name)
		}
	}
	formatKey := func(variant string) string { return r.Scope.Key(strings.TrimPrefix(variant, "/")) }
	live.ForEachBatch(variants, maxNamesPerCall, func(variants []string) {
		input := &sdk.DescribeParametersInput{MaxResults: new(int32(maxNamesPerCall)), ParameterFilters: []types.ParameterStringFilter{
			{Key: new("Name"), Option: new("Equals"), Values: variants},
		}}
		err := live.ForEachPage(r.Context, sdk.NewDescribeParametersPaginator(r.Client(sdk.NewFromConfig), input), func(page *sdk.DescribeParametersOutput) {
			for _, parameter := range page.Parameters {
				cache.SetValue(formatKey(optional.Value(parameter.Name)), &Parameter{Key: optional.Value(parameter.KeyId)})
			}
		})
		for _, key := range live.MapSlice(variants, formatKey) {
			if err != nil && cache.Get(key).Value == nil {
				cache.SetUnavailable(key, r.RecordError(err))
			}
		}
	})
	for _, key := range slices.DeleteFunc(live.MapSlice(names, r.Scope.Key), cache.Has) {
		cache.SetValue(key, nil)
	}
}
