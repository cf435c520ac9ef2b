package awstest

import (
	"cmp"
	"net/http"
	"strings"
)

func init() {
	handlers["events:ListRules"] = func(r request) (any, error) {
		rules := []wireObject{}
		for _, rule := range r.listBusRules() {
			rules = append(rules, rule.omitKeys("Targets"))
		}
		return paginate(r.fixture, "Rules", rules, r.lookupString("NextToken"), "NextToken"), nil
	}
	handlers["events:ListTargetsByRule"] = func(r request) (any, error) {
		if rule := findByName(r.listBusRules(), "Name", r.lookupString("Rule")); rule != nil {
			return wireObject{"Targets": rule["Targets"]}, nil
		}
		return nil, newClientError("ResourceNotFoundException", "There is no such rule on this bus.")
	}
	handlers["scheduler:ListSchedules"] = func(r request) (any, error) {
		entries := []wireObject{}
		for _, schedule := range r.fixture.Schedules {
			entries = append(entries, wireObject{"Name": schedule["Name"], "GroupName": schedule["GroupName"], "Target": wireObject{"Arn": schedule.lookupObject("Target")["Arn"]}})
		}
		return paginate(r.fixture, "Schedules", entries, r.lookupString("NextToken"), "NextToken"), nil
	}
	handlers["scheduler:GetSchedule"] = func(r request) (any, error) {
		inGroup := filterObjects(r.fixture.Schedules, func(schedule wireObject) bool {
			return schedule.lookupString("GroupName") == cmp.Or(r.lookupString("GroupName"), "default")
		})
		if schedule := findByName(inGroup, "Name", r.lookupString("Name")); schedule != nil {
			return schedule, nil
		}
		return nil, &apiError{http.StatusNotFound, "ResourceNotFoundException", "There is no such schedule."}
	}
}

func (r request) listBusRules() []wireObject {
	return filterObjects(r.fixture.EventRules, func(rule wireObject) bool {
		return rule.lookupString("EventBusName") == cmp.Or(r.lookupString("EventBusName"), "default")
	})
}

// parseSchedulerRequest decodes a Scheduler request, whose parameters are in the URL.
func parseSchedulerRequest(r *http.Request) (action string, fields wireObject) {
	query := r.URL.Query()
	if name, hasName := strings.CutPrefix(r.URL.Path, "/schedules/"); hasName {
		return "GetSchedule", wireObject{"Name": name, "GroupName": query.Get("groupName")}
	}
	return "ListSchedules", wireObject{"NextToken": query.Get("NextToken")}
}
