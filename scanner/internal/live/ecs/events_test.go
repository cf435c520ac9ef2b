package ecs

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

func TestEventsProveSuccess_RequiresCompleteEvidence(t *testing.T) {
	const steady, completed = "(service web) has reached a steady state.", "(service web) (deployment ecs-svc/1) deployment completed."
	padding := slices.Repeat([]string{steady}, maxEvents-1)
	for name, test := range map[string]struct {
		// messages are oldest first, a minute apart, starting firstOffset minutes after the deployment was created.
		firstOffset int
		messages    []string
		expected    bool
	}{
		"success without later events":           {4, []string{"has started 2 tasks", completed, steady}, true},
		"a failure before it":                    {-2, []string{"rolling back to deployment ecs-svc/0.", steady, completed}, true},
		"a full list that reaches back":          {0, append([]string{completed}, padding...), true},
		"a full list that does not":              {4, append([]string{completed}, padding...), false},
		"a completion that ECS has dropped":      {4, []string{steady, steady}, false},
		"no events":                              {0, nil, false},
		"a rollback":                             {4, []string{completed, "rolling back to deployment ecs-svc/1.", completed}, false},
		"another message after the success":      {4, []string{completed, "has started 2 tasks"}, false},
		"the completion of another deployment":   {4, []string{"(deployment ecs-svc/12) deployment completed."}, false},
		"a rollback before the first completion": {4, []string{"deployment failed: tasks failed to start.", completed}, false},
	} {
		createdAt := time.Unix(1798761600, 0)
		service := &types.Service{Deployments: []types.Deployment{
			{Id: new("ecs-svc/1"), CreatedAt: &createdAt, RolloutState: types.DeploymentRolloutStateCompleted},
		}}
		for i, message := range slices.Backward(test.messages) {
			service.Events = append(service.Events, types.ServiceEvent{Message: &message, CreatedAt: new(createdAt.Add(time.Duration(test.firstOffset+i) * time.Minute))})
		}
		if eventsProveSuccess(service) != test.expected {
			t.Errorf("%s: eventsProveSuccess = %v, expected %v", name, !test.expected, test.expected)
		}
	}
}

func TestEventActivity_StartAndEnd(t *testing.T) {
	const steady, started, hour = "has reached a steady state.", "has started 1 tasks", 3600
	createEvents := func(message string, first, interval int64, count int) (events []types.ServiceEvent) {
		for index := range int64(count) {
			events = append(events, types.ServiceEvent{Message: &message, CreatedAt: new(time.Unix(first+index*interval, 0))})
		}
		return events
	}
	for name, test := range map[string]struct {
		events                      []types.ServiceEvent
		expectedStart, expectedLast int64
	}{
		"no events":                    {nil, 0, 0},
		"steady states within a loop":  {slices.Concat(createEvents(started, hour, 600, 10), createEvents(steady, hour+60, 600, 10)), hour, hour + 5400},
		"a second loop after a gap":    {slices.Concat(createEvents(started, hour, 600, 3), createEvents(started, 9*hour, 600, 2)), 9 * hour, 9*hour + 600},
		"a loop that fills the list":   {createEvents(started, hour, 60, maxEvents), 0, hour + 99*60},
		"a full list of steady states": {createEvents(steady, hour, 6*hour, maxEvents), 0, hour},
	} {
		start, last := findActivityStart(test.events), findLastActivity(&types.Service{Events: test.events})
		if start != test.expectedStart || last != test.expectedLast {
			t.Errorf("%s: start = %d, last = %d; expected %d, %d", name, start, last, test.expectedStart, test.expectedLast)
		}
	}
}
