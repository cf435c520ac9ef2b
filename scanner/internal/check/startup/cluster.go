package startup

import (
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live/ecs"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{fact: model.FactServicePlacement, run: checkCluster, ignoresRevision: true})

// nameConflict is the code for a service name that another service of the cluster has.
const nameConflict unknown.Code = "taken"

// checkCluster checks what CreateService and UpdateService require of the cluster.
func checkCluster(a *checkRun) {
	service := a.service
	if service == nil || service.Request == nil {
		return
	}
	id, isCreated := service.Planned, service.Action.Creates()
	c := a.newChecker(slices.ContainsFunc([]string{"cluster", "name", "capacity_provider_strategy"}, service.Sensitive.Contains))
	if id.Cluster == "" {
		if isCreated {
			c.addRequirement(model.Requirement{Kind: "cluster"}, unknown.NewMaybeResult(a.explainUnknown("its cluster")))
		}
		return
	}
	if isCreated {
		cluster := c.FindCluster(id.Scope, unknown.Text(id.Cluster))
		if service.Values.Cluster != "" { // ECS may create the default cluster implicitly
			c.addExistenceRequirement(model.Requirement{Kind: "cluster", Name: id.Cluster, Location: c.CurrentScope().Region}, cluster)
		}
		if cluster.Truth == unknown.No {
			return
		}
		if !cluster.IsNew {
			c.checkServiceName(id)
		}
	}
	if isCreated || slices.Contains(service.Request.Changes, "capacity_provider_strategy") {
		for _, item := range optional.Value(service.Settings.Capacity) {
			if !strings.HasPrefix(item.Provider, "FARGATE") { // it is not established that these need an association
				requirement := model.Requirement{Kind: "capacity_provider", Name: item.Provider, Location: id.Cluster}
				c.addRequirement(requirement, c.CheckProviderAssociation(id.Scope, unknown.Text(id.Cluster), unknown.Text(item.Provider)))
			}
		}
	}
}

func (c *checker) checkServiceName(id arn.Service) {
	if id.Name == "" || c.Inventory.ReleasesName(id) {
		return
	}
	result := unknown.NewYes()
	if isTaken := c.Load(ecs.ServiceNames, id.Scope, unknown.Text(id.Cluster+"/"+id.Name)); isTaken.IsUnavailable() {
		result = isTaken.Result
	} else if optional.Value(isTaken.Value) {
		result = unknown.NewNo(nameConflict)
	}
	c.addRequirement(model.Requirement{Kind: "name", Name: id.Name, Location: id.Cluster}, result)
}
