// Package logs loads log groups from Amazon CloudWatch Logs.
package logs

import (
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

const maxGroupsPerCall = 50

// LogGroups maps Scope.Key(name) of each log group that exists to true.
var LogGroups = live.Register(&live.Loader[bool]{
	Fact: model.FactLogGroups, Implies: []model.Fact{model.FactStartup},
	Calls:    []awsclient.Call{{Permission: "logs:DescribeLogGroups", Limit: &awsclient.Limit{Burst: 10, PerSecond: 10}}},
	Snapshot: live.Section[bool]{Name: "log_groups"},
	Fetch:    live.FetchByRegion(fetchLogGroups),
})

func fetchLogGroups(r *live.Region, names []string, cache *live.Cache[bool]) {
	client := sdk.NewFromConfig(r.Config())
	recordExisting := func(names []string, input *sdk.DescribeLogGroupsInput) (missingNames []string, err error) {
		output, err := client.DescribeLogGroups(r.Context, input)
		missingNames = slices.Clone(names)
		for _, group := range optional.Value(output).LogGroups {
			if index := slices.Index(missingNames, optional.Value(group.LogGroupName)); index >= 0 {
				cache.SetValue(r.Scope.Key(missingNames[index]), new(true))
				missingNames = slices.Delete(missingNames, index, index+1)
			}
		}
		return missingNames, err
	}
	live.ForEachBatch(names, maxGroupsPerCall, func(names []string) {
		// A batch only proves existence, because its behavior for a missing name is undocumented.
		missingNames, batchErr := recordExisting(names, &sdk.DescribeLogGroupsInput{LogGroupIdentifiers: names})
		canRetryByName := batchErr == nil || awsclient.HasErrorCode(batchErr, "ResourceNotFoundException", "InvalidParameterException", "ValidationException")
		live.ForEach(missingNames, func(name string) {
			remaining, err := []string{name}, batchErr
			if canRetryByName { // groups are sorted by name, so an exact match is the first result
				remaining, err = recordExisting(remaining, &sdk.DescribeLogGroupsInput{LogGroupNamePrefix: &name, Limit: new(int32(1))})
			}
			if len(remaining) > 0 {
				cache.RecordResult(r, name, nil, err)
			}
		})
	})
}
