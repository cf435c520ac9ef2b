package result

import (
	"cmp"
	"slices"
	"time"
)

// Service is the status of one service or scheduled task: its declared and running revisions, and its highest-level finding.
type Service struct {
	Resource string `json:"resource"`
	// Name is as in a Finding.
	Name string `json:"name"`
	// Kind is "service" or "scheduled_task".
	Kind string `json:"kind"`
	Environment
	// Status is the ECS status, such as ACTIVE or MISSING. It is empty if AWS was not read.
	Status string `json:"status,omitzero"`
	// Declared and Running are revisions, empty if absent or unknown.
	Declared string `json:"declared,omitzero"`
	Running  string `json:"running,omitzero"`
	// Images are those of the running revision or, where that is not known, of the declared one. The main container is first.
	Images       []ContainerImage `json:"images"`
	RunningCount *int             `json:"running_count,omitzero"`
	DesiredCount *int             `json:"desired_count,omitzero"`
	// DeployedAt is when the running deployment began, and Rollout is its state.
	DeployedAt time.Time `json:"deployed_at,omitzero"`
	Rollout    string    `json:"rollout,omitzero"`
	// Outgoing is an earlier revision that still runs in OutgoingCount tasks.
	Outgoing      string `json:"outgoing,omitzero"`
	OutgoingCount int    `json:"outgoing_count,omitzero"`
	// Schedule and Disabled apply to scheduled tasks.
	Schedule string `json:"schedule,omitzero"`
	Disabled bool   `json:"disabled,omitzero"`
	// Level and Rule identify the highest-level unwaived finding.
	Level Level  `json:"level,omitzero"`
	Rule  string `json:"rule,omitzero"`
	// Skipped is the number of skipped checks.
	Skipped int `json:"skipped"`
}

// ContainerImage is the image of one container.
type ContainerImage struct {
	Container string `json:"container"`
	Image     string `json:"image"`
	// Version is the tag or, if there is none, a prefix of the digest.
	Version string `json:"version"`
}

// summarizeServices sets Level, Rule and Skipped on each service, and sorts r.Services.
func (r *Report) summarizeServices() {
	servicesByKey := map[[2]string][]*Service{}
	for i := range r.Services {
		service := &r.Services[i]
		key := [2]string{service.Resource, service.Name}
		servicesByKey[key] = append(servicesByKey[key], service)
	}
	for i := range r.Findings {
		for _, service := range servicesByKey[r.Findings[i].ResourceKey()] {
			if finding := &r.Findings[i]; finding.Level > service.Level {
				service.Level, service.Rule = finding.Level, finding.Rule
			}
		}
	}
	for _, skip := range r.Skipped {
		for _, service := range servicesByKey[[2]string{skip.Resource, skip.Name}] {
			service.Skipped++
		}
	}
	slices.SortStableFunc(r.Services, func(a, b Service) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Cluster, b.Cluster),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Resource, b.Resource))
	})
}
