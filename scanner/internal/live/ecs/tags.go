package ecs

import (
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// listTagsCall is never made, but IAM may authorize a Describe call that includes tags against it.
var listTagsCall = awsclient.Call{Permission: "ecs:ListTagsForResource"}

// Services and Definitions include tags if this fact is needed.
var _ = live.RegisterStep(&live.Step{
	Fact: model.FactTags, Implies: []model.Fact{model.FactService}, Calls: []awsclient.Call{listTagsCall},
	Populate: func(builder *live.DocumentBuilder) {
		definition := builder.Running.Definition
		if builder.HasActiveService() && (builder.Running.Service.Tags == nil || definition != nil && definition.AllContainers && definition.Tags == nil) {
			builder.MarkNotLoaded(model.FactTags)
		}
	},
})

func convertTags(tags []types.Tag) *model.Tags {
	converted := model.Tags{}
	for _, tag := range tags {
		converted[optional.Value(tag.Key)] = optional.Value(tag.Value)
	}
	return &converted
}
