package ecs

import (
	"fmt"
	"slices"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/internal/redact"
	"ecsaudit/scanner/model"
)

func init() {
	// storeService uses Definitions, which depends on Services, so the declaration of Services cannot refer to it.
	Services.Snapshot = live.Section[Service]{Name: "services", Store: storeService, Restore: restoreCounts}
}

var _ = live.RegisterStep(&live.Step{
	Fact:               model.FactService,
	ListSensitiveNames: listSensitiveNames,
	ListGaps:           func(data *live.Data) []string { return append(listServiceGaps(data), listSweepGaps(data)...) },
	IsOutdated:         func(data *live.Data) bool { return lacksSchedules(data) || lacksOwners(data) },
})

func listSensitiveAttributes(data *live.Data, id arn.Service) redact.Attributes {
	attributes := data.Redactor.RemovedServiceAttributes(id)
	for _, manager := range indexManagingResources(data)[id] {
		attributes = append(attributes, data.Redactor.ServiceAttributes(manager)...)
	}
	return attributes
}

// listQuotableRevisions returns the revisions whose secrets a message from AWS about the service may contain.
func listQuotableRevisions(data *live.Data, id arn.Service) (revisions []redact.Revision) {
	candidates := append([]arn.Revision{GetService(data, id).Value.RunningRevision(id.Scope)}, getEarlierRevisions(data).byService[id]...)
	candidates = append(candidates, GetStackRevision(data, id))
	for _, manager := range indexManagingResources(data)[id] {
		candidates = append(candidates, manager.Revision)
	}
	for _, revision := range candidates {
		if contents := FindContents(data, revision); contents != nil {
			revisions = append(revisions, redact.Revision{Family: revision.Family, Contents: contents})
		}
	}
	return revisions
}

func storeService(data *live.Data, key string, service *Service) unknown.Lookup[Service] {
	id, redacted := arn.ParseServiceKey(key), *service
	attributes := listSensitiveAttributes(data, id)
	redacted.Health = *redact.RemoveSecretsFromText(data.Redactor, &service.Health, id, attributes, listQuotableRevisions(data, id))
	stored, omittedAttributes := redact.OmitSensitive(&redacted, attributes.Has)
	stored.Settings.UnknownSettings = omittedAttributes
	return unknown.Found(stored)
}

// StoreRedacted is a Store function for a loader keyed by service. It omits the service's sensitive attributes, and
// redacts secrets in the messages from AWS.
func StoreRedacted[T any](data *live.Data, key string, value *T) unknown.Lookup[T] {
	if value == nil {
		return unknown.NotFound[T]()
	}
	id := arn.ParseServiceKey(key)
	attributes := listSensitiveAttributes(data, id)
	stored, _ := redact.OmitSensitive(redact.RemoveSecretsFromText(data.Redactor, value, id, attributes, listQuotableRevisions(data, id)), attributes.Has)
	return live.NewLookup(stored)
}

// restoreCounts sets an omitted running count to 0, unless it was omitted because desired_count is sensitive.
func restoreCounts(service *Service) *Service {
	if slices.Contains(service.Settings.UnknownSettings, "desired_count") {
		return service
	}
	service.Health.RunningCount = new(optional.Value(service.Health.RunningCount))
	for i, deployment := range service.Health.Deployments {
		service.Health.Deployments[i].RunningCount = new(optional.Value(deployment.RunningCount))
	}
	return service
}

// listSensitiveNames returns the groups of each service with a sensitive load_balancer block, and the families of
// each service with a sensitive task_definition.
func listSensitiveNames(data *live.Data) (groups, families []string) {
	for key, lookup := range Services.Cache(data).All() {
		id, service := arn.ParseServiceKey(key), lookup.Value
		if service == nil {
			continue
		}
		if slices.ContainsFunc(indexManagingResources(data)[id], func(manager *link.Service) bool { return manager.Sensitive.Contains("load_balancer") }) {
			groups = append(groups, service.Settings.Groups()...)
		}
		if listSensitiveAttributes(data, id).Has("task_definition") {
			tasks := []*[]model.Task{stoppedTasks.Cache(data).Get(key).Value, impairedTasks.Cache(data).Get(key).Value}
			families = slices.Concat(families, redact.ListFamilies(service), redact.ListFamilies(latestDeployments.Cache(data).Get(key).Value), redact.ListFamilies(tasks))
		}
	}
	return groups, families
}

// listServiceGaps reports managed services that a snapshot lacks, which means that it was recorded with other inputs.
func listServiceGaps(data *live.Data) []string {
	missingCount := 0
	for _, service := range data.Inventory.Services {
		if service.Exists && !Services.Cache(data).Has(service.ID.String()) {
			missingCount++
		}
	}
	if missingCount == 0 || !data.Needs[model.FactService] {
		return nil
	}
	return []string{fmt.Sprintf("lacks %d of the services; record a snapshot with these inputs", missingCount)}
}

// listSweepGaps reports the parts of the requested sweep that a snapshot lacks.
func listSweepGaps(data *live.Data) (gaps []string) {
	if !data.Sweep {
		return nil
	}
	if len(data.SweptRegions) == 0 {
		return []string{"was recorded without --sweep, so it does not have the services that no input manages"}
	}
	accounts, regions := listSweepTargets(data.Request)
	if len(regions) == 0 {
		regions = data.SweptRegions
	}
	if slices.ContainsFunc(ListServices(data), func(id arn.Service) bool { return !Services.Cache(data).Has(id.String()) && data.IsSwept(id.Scope) }) {
		gaps = append(gaps, "holds only some services; record it again without --service")
	}
	const advice = "; record it again with --sweep and these regions and roles"
	for _, region := range regions {
		if !slices.Contains(data.SweptRegions, region) {
			gaps = append(gaps, "holds no sweep of "+region+advice)
			continue
		}
		for _, account := range accounts {
			if serviceListLoader.Cache(data).Get(arn.Scope{Account: account, Region: region}.String()).Value == nil {
				gaps = append(gaps, "holds no sweep of account "+account+" in "+region+advice)
			}
		}
	}
	return gaps
}
