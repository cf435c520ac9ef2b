package model

// Fact identifies data that a rule depends on and that a scan may fail to obtain.
type Fact string

// The facts, except those of the fields of Startup. A fact from AWS is read only if an enabled rule names it.
const (
	FactSource             Fact = "source"
	FactDeclaredDefinition Fact = "declared_definition"
	FactService            Fact = "service"
	FactRunningDefinition  Fact = "running_definition"
	FactRegistration       Fact = "registration"
	FactHistory            Fact = "history"
	FactStoppedTasks       Fact = "stopped_tasks"
	FactRunningTasks       Fact = "running_tasks"
	FactTargetHealth       Fact = "target_health"
	FactFailedRevision     Fact = "failed_revision"
	FactTargetGroups       Fact = "target_groups"
	FactAllServices        Fact = "all_services"
	FactStack              Fact = "stack"
	FactRepositories       Fact = "repositories"
	FactImages             Fact = "images"
	FactLifecycle          Fact = "lifecycle"
	FactAutoscaling        Fact = "autoscaling"
	FactScaling            Fact = "scaling"
	FactTags               Fact = "tags"
	FactCluster            Fact = "cluster"
	FactCapacityProvider   Fact = "capacity_provider"
	FactRoutes             Fact = "routes"
	FactStartup            Fact = "startup"
)

// Facts maps each fact to a Markdown list of the document fields that it supplies.
var Facts = addStartupFacts(map[Fact]string{
	FactSource:             "`source`",
	FactDeclaredDefinition: "`declared.definition` and its containers",
	FactService:            "`running.service`, `health`, `differences.service`",
	FactRunningDefinition:  "`running.definition`, `differences.definition`",
	FactRegistration:       "`registered_at` of a definition",
	FactHistory:            "`health.latest_deployment`",
	FactStoppedTasks:       "`health.stopped_tasks`",
	FactRunningTasks:       "`health.impaired_tasks`",
	FactTargetHealth:       "`health.targets`",
	FactFailedRevision:     "`failed_revision`",
	FactTargetGroups:       "`exists` and `attached` in `target_groups`",
	FactAllServices:        "the documents of kind `outside_service`",
	FactStack:              "`health.stack`, and `declared.definition` of a service in a CloudFormation stack",
	FactRepositories:       "a container's `image.ecr.mutability`",
	FactImages:             "a container's `image.ecr.tagged`, `image.ecr.pinned` and `image.pinned_digest`",
	FactLifecycle:          "a container's `image.ecr.lifecycle`",
	FactAutoscaling:        "`autoscaled`",
	FactScaling:            "`scaling`",
	FactTags:               "`tags` on the running side",
	FactCluster:            "`running.cluster`",
	FactCapacityProvider:   "`running.capacity_provider`",
	FactRoutes:             "`plan.traffic`, and the listeners and rules in `plan.deletions`",
	FactStartup:            "`startup`",
})

// IsFromAWS reports whether only AWS, or a snapshot, can supply the fact.
func (f Fact) IsFromAWS() bool { return f != FactSource && f != FactDeclaredDefinition }
