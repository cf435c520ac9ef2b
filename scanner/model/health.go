package model

// Values of Health.Status. The last two are for a service that ECS does not return.
const (
	StatusActive         = "ACTIVE"
	StatusMissing        = "MISSING"
	StatusClusterMissing = "CLUSTER_MISSING"
)

// Health is the live state of a service.
type Health struct {
	// `ACTIVE`, `DRAINING`, `INACTIVE`, `MISSING` or `CLUSTER_MISSING`.
	Status string `json:"status" text:"fixed"`
	// The number of running tasks.
	RunningCount *int `json:"running_count,omitzero" attribute:"desired_count"`
	// When the service was created, in Unix seconds.
	CreatedAt int64 `json:"created_at,omitzero"`
	// The deployments that have running or desired tasks.
	Deployments []Deployment `json:"deployments"`
	// The newest entry of the deployment history. Absent when the history is empty, or when the
	// service's events prove that its last deployment succeeded.
	LatestDeployment *PastDeployment `json:"latest_deployment,omitzero" fact:"history"`
	// The recent events that mention a failed deployment or a rollback.
	Events []Event `json:"events"`
	// When the service last reached a steady state, in Unix seconds; absent if the retained events do not show it.
	SteadyAt int64 `json:"steady_at,omitzero"`
	// When the latest series of events began, in Unix seconds. A gap of over an hour ends a series, and steady-state events do not count. Absent if the
	// retained events do not show its start.
	ActivityStartedAt int64 `json:"activity_started_at,omitzero"`
	// The events since the service last reached a steady state, newest first.
	EventsSinceSteadyState []Event `json:"unsteady_events,omitzero"`
	// The events that report a problem, such as a task that cannot be placed or is unhealthy, newest first.
	FailureEvents []Event `json:"problem_events,omitzero"`
	// AllEvents is used for the timeline. It is neither policy input nor stored in snapshots.
	AllEvents []Event `json:"-"`
	// The stopped tasks of every revision, newest first. ECS keeps them for about an hour.
	StoppedTasks []Task `json:"stopped_tasks,omitzero" fact:"stopped_tasks"`
	// Running tasks in which a container has stopped with an error, with only those containers. Equivalent tasks are listed once.
	ImpairedTasks []Task `json:"impaired_tasks,omitzero" fact:"running_tasks"`
	// The health of the targets in its target groups and Classic load balancers. Absent when the service's events rule out an unhealthy one.
	Targets []TargetHealth `json:"targets,omitzero" fact:"target_health"`
	// The total bake time of all steps of a deployment, in minutes.
	BakeMinutes int `json:"bake_minutes" attribute:"deployment_configuration.bake_time_in_minutes"`
	// Whether a lifecycle hook pauses deployments until they are continued manually.
	HasPauseHook bool `json:"pauses"`
	// The CloudFormation stack that owns a service which no input manages.
	Stack string `json:"stack,omitzero" fact:"stack" text:"name"`
	// That stack's status, such as `UPDATE_IN_PROGRESS`. It is read only when the service does not run the stack's revision.
	StackStatus string `json:"stack_status,omitzero" fact:"stack" text:"fixed"`
	// Whether ECS itself owns the service, as it does an Express service.
	OwnedByECS bool `json:"owned_by_ecs"`
}

// Deployment is one entry of a service's `deployments`.
type Deployment struct {
	// Whether this is the PRIMARY deployment.
	Primary bool `json:"primary"`
	// Its task definition.
	Revision Revision `json:"revision"`
	// `IN_PROGRESS`, `COMPLETED` or `FAILED`; absent behind a Classic load balancer.
	State string `json:"state,omitzero" text:"fixed"`
	// AWS's explanation of that state.
	Reason string `json:"reason,omitzero" text:"aws"`
	// When it began, in Unix seconds.
	CreatedAt int64 `json:"created_at"`
	// When it last changed, including a change of the count, in Unix seconds.
	UpdatedAt int64 `json:"updated_at,omitzero"`
	// The number of its running tasks.
	RunningCount *int `json:"running_count,omitzero" attribute:"desired_count"`
	// The number of consecutive tasks that failed to start.
	FailedTasks int `json:"failed_tasks,omitzero"`
}

// PastDeployment is one entry of the deployment history, which ECS keeps for 90 days.
type PastDeployment struct {
	// ECS's status, such as `SUCCESSFUL`, `STOPPED` or `ROLLBACK_SUCCESSFUL`.
	Status string `json:"status" text:"fixed"`
	// Why it stopped or was rolled back, or why its rollback failed.
	Reason string `json:"reason,omitzero" text:"aws"`
	// Why its rollback began.
	RollbackReason string `json:"rollback_reason,omitzero" text:"aws"`
	// The task definition that it tried to deploy; read only when it did not succeed.
	Revision *Revision `json:"revision,omitzero"`
	// When it began, in Unix seconds.
	CreatedAt int64 `json:"created_at"`
	// Earlier holds the preceding entries, for the timeline. It is neither policy input nor stored in snapshots.
	Earlier []EarlierDeployment `json:"-"`
}

// EarlierDeployment is an older entry of the deployment history.
type EarlierDeployment struct {
	Status    string `text:"fixed"`
	CreatedAt int64
}

// Event is one service event.
type Event struct {
	// When it happened, in Unix seconds.
	Timestamp int64 `json:"at"`
	// AWS's text.
	Message string `json:"message" text:"aws"`
}

// Task is one task of a service.
type Task struct {
	// The last part of its ARN.
	ID string `json:"id" text:"fixed"`
	// Its task definition.
	Revision Revision `json:"revision"`
	// When ECS created it, in Unix seconds.
	CreatedAt int64 `json:"created_at"`
	// When it began to run, in Unix seconds; absent if it never did.
	StartedAt int64 `json:"started_at,omitzero"`
	// When it stopped or, while it is stopping, when that began, in Unix seconds.
	StoppedAt int64 `json:"stopped_at,omitzero"`
	// ECS's stop code, such as `TaskFailedToStart` or `EssentialContainerExited`. Some tasks have none.
	StopCode string `json:"stop_code,omitzero" text:"fixed"`
	// AWS's text on why it stopped. A container's reason may say more.
	Reason string `json:"reason,omitzero" text:"aws"`
	// Its containers, sorted by name.
	Containers []TaskContainer `json:"containers"`
}

// TaskContainer is the status of one container of a task.
type TaskContainer struct {
	// Its name.
	Name string `json:"name" text:"name"`
	// Its exit code; absent if it never ran.
	ExitCode *int `json:"exit_code,omitzero"`
	// AWS's text on why it stopped.
	Reason string `json:"reason,omitzero" text:"aws"`
}

// TargetHealth aggregates the targets of one group that have the same state and reason.
type TargetHealth struct {
	// A key of `target_groups`.
	Group string `json:"group" text:"name"`
	// `healthy`, `unhealthy`, `initial`, `draining`, `unhealthy.draining`, `unused` or `unavailable`.
	State string `json:"state" text:"fixed"`
	// The load balancer's code, such as `Target.Timeout`.
	Reason string `json:"reason,omitzero" text:"fixed"`
	// The load balancer's text.
	Description string `json:"description,omitzero" text:"aws"`
	// The number of such targets.
	Count *int `json:"count,omitzero" attribute:"desired_count"`
}

// FailedRevision is what the newest deployment tried to deploy, where it did not succeed.
type FailedRevision struct {
	// Its task definition, without ECR data for its images.
	Definition *Definition `json:"definition"`
	// The revision that ran before it; absent when that is the same one, or is not known.
	LastGood *Revision `json:"last_good,omitzero"`
	// How the two differ. `declared` is the failed revision's value, and `running` is the last good one's.
	Changes *Comparison `json:"changes,omitzero"`
	// What its tasks need to start. It is checked only when no stopped task of it remains.
	Startup *Startup `json:"startup,omitzero"`
}
