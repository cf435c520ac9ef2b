package ecs

import (
	"maps"
	"slices"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/awsclient"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

var definitionReadLimit = &awsclient.Limit{Burst: 50, PerSecond: 20}

// Definition is a registered revision of a task definition.
type Definition struct {
	Status       string
	RegisteredAt int64
	Tags         *model.Tags
	// Contents returns the revision's settings, which include secrets. It is safe for concurrent use.
	Contents func() *taskdef.Contents
	// number is set only by describeDefinition.
	number int
}

// storedDefinition is a Definition in a snapshot, without secrets.
type storedDefinition struct {
	Status       string      `json:"status" text:"fixed"`
	RegisteredAt int64       `json:"registered_at"`
	Tags         *model.Tags `json:"tags" attribute:"tags"`
	taskdef.SnapshotRevision
}

// Definitions is keyed by arn.Revision.String. It prefetches the running, declared and planned revisions.
var Definitions = live.Register(&live.Loader[Definition]{
	Fact: model.FactRunningDefinition, Implies: []model.Fact{model.FactService}, Required: true,
	After: []*live.Step{&Services.Step, schedulePrefetch},
	Calls: []awsclient.Call{
		{Permission: "ecs:DescribeTaskDefinition", Limit: definitionReadLimit}, {Permission: "ecs:ListTaskDefinitions", Limit: definitionReadLimit},
	},
	Snapshot: live.ConvertedSection[Definition, storedDefinition]{
		Name: "definitions", StoreKey: redact.Aliases.RevisionKey, Store: storeDefinition,
		Restore: func(stored *storedDefinition) *Definition {
			return &Definition{Status: stored.Status, RegisteredAt: stored.RegisteredAt, Tags: stored.Tags, Contents: sync.OnceValue(stored.Contents)}
		},
	},
	Fetch: live.FetchByRegion(func(r *live.Region, names []string, cache *live.Cache[Definition]) {
		live.ForEach(names, func(name string) { cache.Set(r.Scope.Key(name), describeDefinition(r, name)) })
	}),
	Prefetch: prefetchDefinitions,
})

// The registration time comes from Definitions. The built-in rules need it only for a declared revision that is newer than the running one.
var _ = live.RegisterStep(&live.Step{
	Fact: model.FactRegistration, Implies: []model.Fact{model.FactRunningDefinition},
	Populate: func(builder *live.DocumentBuilder) {
		isUnconditional := builder.Data.UnconditionalNeeds[model.FactRegistration]
		declared, running := builder.Declared.Definition, builder.Running.Definition
		for _, definition := range []*model.Definition{declared, running} {
			if definition == nil || running == nil || !isUnconditional && definition.Revision.Number <= running.Revision.Number {
				continue
			}
			registered := GetDefinition(builder.Data, arn.ParseRevision(definition.Revision.Name, builder.ID.Scope)).Value
			if definition.RegisteredAt = optional.Value(registered).RegisteredAt; definition.RegisteredAt == 0 && definition.Revision.Number > 0 {
				builder.MarkNotLoaded(model.FactRegistration)
			}
		}
	},
})

// GetDefinition returns a prefetched revision.
func GetDefinition(data *live.Data, revision arn.Revision) unknown.Lookup[Definition] {
	return Definitions.Cache(data).Get(revision.String())
}

// FindContents returns the contents of revision from an input or else from Definitions, or nil.
func FindContents(data *live.Data, revision arn.Revision) *taskdef.Contents {
	contents := data.Inventory.FindRegistered(revision)
	if definition := GetDefinition(data, revision).Value; contents == nil && definition != nil {
		return definition.Contents()
	}
	return contents
}

func prefetchDefinitions(r *live.Reader, cache *live.Cache[Definition]) {
	// needsDescription is false for a revision if its status alone is needed.
	needsDescription := map[arn.Revision]bool{}
	addRevision := func(revision arn.Revision, isDescriptionNeeded bool) {
		if revision.IsKnown() && !cache.Has(revision.String()) {
			needsDescription[revision] = needsDescription[revision] || isDescriptionNeeded || r.Inventory.FindRegistered(revision) == nil
		}
	}
	resolveScheduledFamilies(r, cache)
	for _, service := range r.Inventory.Services {
		if service.SetsRevision() {
			addRevision(arn.ParseRevision(service.Values.TaskDefinition, service.ID.Scope), false)
		}
	}
	needsRegistration := r.UnconditionalNeeds[model.FactRegistration]
	for _, workload := range ListWorkloads(r.Data) {
		addRevision(workload.RunningRevision, needsRegistration || r.Needs[model.FactTags])
		for _, manager := range workload.ManagingResources {
			if declared := manager.Revision; needsRegistration || declared.Number > workload.RunningRevision.Number || r.Inventory.FindRegistered(declared) == nil {
				addRevision(declared, true) // for its contents, or to detect that an apply has just registered it
			}
		}
	}
	revisions := live.GroupBy(slices.Collect(maps.Keys(needsDescription)), func(revision arn.Revision) bool { return needsDescription[revision] })
	var descriptions sync.WaitGroup
	descriptions.Go(func() { fetchRevisions(cache, revisions[true]) })
	live.ForEachRegion(r, revisions[false], func(revision arn.Revision) arn.Scope { return revision.Scope }, func(r *live.Region, revisions []arn.Revision) {
		confirmActiveRevisions(r, revisions, cache)
		fetchRevisions(cache, revisions)
	})
	descriptions.Wait()

	r.WaitFor(&Owners.Step) // not in After, so that it runs concurrently with the calls above
	fetchRevisions(cache, live.MapSlice(ListAuditedServices(r.Data), func(service *AuditedService) arn.Revision { return GetStackRevision(r.Data, service.ID) }))
}

// fetchRevisions loads the revisions that are fully known.
func fetchRevisions(cache *live.Cache[Definition], revisions []arn.Revision) {
	knownRevisions := slices.DeleteFunc(slices.Clone(revisions), func(revision arn.Revision) bool { return !revision.IsKnown() })
	cache.Fetch(live.MapSlice(knownRevisions, arn.Revision.String)...)
}

// confirmActiveRevisions records those of revisions that ListTaskDefinitions reports as active, with the contents that
// an input holds. It stops when pages cost more calls than they save, as in an account with many more revisions than services.
func confirmActiveRevisions(r *live.Region, revisions []arn.Revision, cache *live.Cache[Definition]) {
	const initialPageBudget, minMatchesPerPage = 2, 2
	pending := map[arn.Revision]*taskdef.Contents{}
	for _, revision := range revisions {
		pending[revision] = r.Inventory.FindRegistered(revision)
	}
	paginator := sdk.NewListTaskDefinitionsPaginator(r.Client(sdk.NewFromConfig), &sdk.ListTaskDefinitionsInput{
		Status: types.TaskDefinitionStatusActive, MaxResults: new(int32(maxPageSize)),
	})
	for pageCount := 0; paginator.HasMorePages() && len(pending) > initialPageBudget*minMatchesPerPage; pageCount++ {
		if matchCount := len(revisions) - len(pending); pageCount >= initialPageBudget+matchCount/minMatchesPerPage {
			return
		}
		page, err := paginator.NextPage(r.Context)
		if err != nil {
			return // the caller describes the pending revisions
		}
		for _, revisionARN := range page.TaskDefinitionArns {
			revision := arn.ParseRevision(revisionARN, r.Scope)
			if contents := pending[revision]; contents != nil {
				cache.SetValue(revision.String(), &Definition{Status: model.StatusActive, Contents: func() *taskdef.Contents { return contents }})
				delete(pending, revision)
			}
		}
	}
}

// describeDefinition describes name, which is "FAMILY:NUMBER", or "FAMILY" for the newest active revision.
func describeDefinition(r *live.Region, name string) unknown.Lookup[Definition] {
	input := &sdk.DescribeTaskDefinitionInput{TaskDefinition: &name}
	if r.Needs[model.FactTags] {
		input.Include = []types.TaskDefinitionField{types.TaskDefinitionFieldTags}
	}
	output, err := r.Client(sdk.NewFromConfig).DescribeTaskDefinition(r.Context, input)
	switch {
	// ECS has no error code for a revision that does not exist.
	case awsclient.HasErrorCode(err, "ClientException") && strings.Contains(err.Error(), "Unable to describe task definition"):
		return unknown.NotFound[Definition]()
	case err != nil:
		return r.RecordError(err).Lookup[Definition]()
	case output.TaskDefinition == nil:
		return r.RecordIncomplete("ecs:DescribeTaskDefinition").Lookup[Definition]()
	}
	described := output.TaskDefinition
	contents := taskdef.FromAWS(*described)
	definition := &Definition{
		Status: string(described.Status), RegisteredAt: live.ToUnixSeconds(described.RegisteredAt), number: int(described.Revision),
		Contents: func() *taskdef.Contents { return contents },
	}
	if len(input.Include) > 0 {
		definition.Tags = convertTags(output.Tags)
	}
	return unknown.Found(definition)
}

func storeDefinition(data *live.Data, key string, definition *Definition) unknown.Lookup[storedDefinition] {
	if definition == nil {
		return unknown.NotFound[storedDefinition]()
	}
	sensitive := ListAllSensitiveSettings(data, arn.ParseRevision(key, arn.Scope{}).Family)
	stored, _ := redact.OmitSensitive(&storedDefinition{Status: definition.Status, RegisteredAt: definition.RegisteredAt, Tags: definition.Tags}, sensitive.Covers)
	stored.SnapshotRevision = definition.Contents().Store(sensitive)
	return unknown.Found(stored)
}

// indexInheritedSettings maps a running family to the sensitive settings of the other families that its workloads
// declare, because CI may have copied them.
var indexInheritedSettings = live.Memoize(func(data *live.Data) map[string]taskdef.Settings {
	inherited := map[string]taskdef.Settings{}
	for _, workload := range ListWorkloads(data) {
		family := workload.RunningRevision.Family
		for _, manager := range workload.ManagingResources {
			if manager.Revision.Family != family {
				inherited[family] = distinct.Sorted(append(inherited[family], data.Redactor.FamilySettings(manager.Revision.Family)...))
			}
		}
	}
	return inherited
})

// ListSensitiveSettings returns the sensitive settings of a declared or running family.
func ListSensitiveSettings(data *live.Data, family string) taskdef.Settings {
	return slices.Concat(data.Redactor.FamilySettings(family), indexInheritedSettings(data)[family])
}

// ListAllSensitiveSettings also covers a family that a service ran earlier. Call it only after FailedRevisionPrefetch.
func ListAllSensitiveSettings(data *live.Data, family string) taskdef.Settings {
	return slices.Concat(ListSensitiveSettings(data, family), getEarlierRevisions(data).inheritedSettings[family])
}
