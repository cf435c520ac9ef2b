package ecs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live"
	"ecsaudit/scanner/model"
)

// maxEvents is the number of events that ECS keeps for a service.
const maxEvents = 100

func isFailureEvent(message string) bool {
	return strings.Contains(message, "rolling back") || strings.Contains(message, "rolled back") ||
		strings.Contains(message, "deployment failed")
}

func listFailureEvents(events []types.ServiceEvent) []model.Event {
	var matching []model.Event
	for _, event := range events {
		if message := optional.Value(event.Message); isFailureEvent(message) {
			matching = append(matching, convertEvent(event))
		}
	}
	return matching
}

func isSteadyStateEvent(message string) bool {
	return strings.HasSuffix(message, "has reached a steady state.")
}

func sortOldestFirst(events []types.ServiceEvent) []types.ServiceEvent {
	return slices.SortedStableFunc(slices.Values(events), func(a, b types.ServiceEvent) int {
		return optional.Value(a.CreatedAt).Compare(optional.Value(b.CreatedAt))
	})
}

func findLastSteadyState(events []types.ServiceEvent) (timestamp int64) {
	for _, event := range events {
		if isSteadyStateEvent(optional.Value(event.Message)) {
			timestamp = max(timestamp, live.ToUnixSeconds(event.CreatedAt))
		}
	}
	return timestamp
}

// findLastActivity returns an upper bound of the last time at which a task started or stopped, or 0 if there are no events.
func findLastActivity(service *types.Service) (timestamp int64) {
	events := sortOldestFirst(service.Events)
	if len(events) == 0 {
		return 0
	}
	timestamp = live.ToUnixSeconds(service.CreatedAt)
	for index, event := range events {
		if !isSteadyStateEvent(optional.Value(event.Message)) || index == 0 && len(events) >= maxEvents { // older events may have been dropped
			timestamp = max(timestamp, live.ToUnixSeconds(event.CreatedAt))
		}
	}
	for _, deployment := range service.Deployments {
		timestamp = max(timestamp, live.ToUnixSeconds(deployment.CreatedAt), live.ToUnixSeconds(deployment.UpdatedAt))
	}
	return timestamp
}

// findActivityStart returns the value of model.Health.ActivityStartedAt.
func findActivityStart(events []types.ServiceEvent) (start int64) {
	for _, event := range slices.Backward(sortOldestFirst(events)) {
		timestamp := live.ToUnixSeconds(event.CreatedAt)
		if start != 0 && start-timestamp > StoppedTaskRetention {
			return start
		}
		if !isSteadyStateEvent(optional.Value(event.Message)) {
			start = timestamp
		}
	}
	if len(events) >= maxEvents { // the first event of the series may have been dropped
		return 0
	}
	return start
}

var problemPattern = regexp.MustCompile(`\b(?:(?:was|is) unable to|failed to (?:launch|register)|is unhealthy|failed container health checks)\b`)

func listProblemEvents(events []types.ServiceEvent) (matching []model.Event) {
	for _, event := range slices.Backward(sortOldestFirst(events)) {
		if message := optional.Value(event.Message); problemPattern.MatchString(message) {
			matching = append(matching, convertEvent(event))
		}
	}
	return matching
}

func listUnsteadyEvents(events []types.ServiceEvent) (matching []model.Event) {
	for _, event := range slices.Backward(sortOldestFirst(events)) {
		if isSteadyStateEvent(optional.Value(event.Message)) {
			break
		}
		matching = append(matching, convertEvent(event))
	}
	return matching
}

// eventsProveSuccess reports whether the events prove that no deployment followed the PRIMARY one.
// That saves a ListServiceDeployments call, which cannot be batched.
//
// The events must cover the creation of that deployment, report its completion, and then report only
// steady states. Any other message makes the result false.
func eventsProveSuccess(service *types.Service) bool {
	if len(service.Deployments) != 1 || service.Deployments[0].RolloutState != types.DeploymentRolloutStateCompleted {
		return false
	}
	deployment := service.Deployments[0]
	events := sortOldestFirst(service.Events)
	createdAt := optional.Value(deployment.CreatedAt)
	if len(events) >= maxEvents && optional.Value(events[0].CreatedAt).After(createdAt) {
		return false
	}
	isCompleted := false
	for _, event := range events {
		switch message := optional.Value(event.Message); {
		case optional.Value(event.CreatedAt).Before(createdAt):
		case isFailureEvent(message):
			return false
		case !isCompleted:
			isCompleted = strings.Contains(message, "(deployment "+optional.Value(deployment.Id)+") deployment completed")
		case !isSteadyStateEvent(message):
			return false
		}
	}
	return isCompleted
}

func convertEvent(event types.ServiceEvent) model.Event {
	return model.Event{Timestamp: live.ToUnixSeconds(event.CreatedAt), Message: optional.Value(event.Message)}
}
