package summary

import (
	"strings"
	"testing"

	"ecsaudit/scanner/model"
)

const now = 1_800_000_000

var web1, web2 = model.Revision{Name: "web:1", Family: "web", Number: 1}, model.Revision{Name: "web:2", Family: "web", Number: 2}

func newServiceDocument(health model.Health, containers ...model.Container) model.Redacted {
	return model.Redacted{Document: &model.Document{
		Kind: model.KindService, Name: "web", Region: "eu-west-1", Now: now, Health: &health,
		Running: model.ResourceState{Definition: &model.Definition{Revision: web1, Containers: containers}},
	}}
}

func newLoggingContainer(name string) model.Container {
	return model.Container{Name: name, Essential: true, LogDriver: "awslogs", LogGroup: "/ecs/" + name, LogStreamPrefix: "ecs"}
}

func newExitedTask(id string, at int64, codes map[string]int) model.Task {
	task := model.Task{ID: id, Revision: web1, StoppedAt: at, StopCode: essentialExited, Reason: "Essential container in task exited"}
	for _, name := range []string{"proxy", "web"} {
		if code, ran := codes[name]; ran {
			task.Containers = append(task.Containers, model.TaskContainer{Name: name, ExitCode: &code})
		}
	}
	return task
}

func TestTimeline_MergesRepeatsBetweenDeployments(t *testing.T) {
	const steady = "(service web) has reached a steady state."
	document := newServiceDocument(model.Health{
		Deployments:      []model.Deployment{{Primary: true, Revision: web1, State: "COMPLETED", CreatedAt: 100}},
		LatestDeployment: &model.PastDeployment{Status: "ROLLBACK_SUCCESSFUL", Revision: &web2, CreatedAt: 1000},
		AllEvents: []model.Event{
			{Timestamp: 200, Message: steady}, {Timestamp: 300, Message: steady}, {Timestamp: 2000, Message: steady},
			{Timestamp: 1100, Message: "(service web) registered 1 targets in (target-group web)"},
			{Timestamp: 1200, Message: "(service web) (task 0a1) failed container health checks."},
			{Timestamp: 1300, Message: "(service web) (task 0b2) failed container health checks."},
		},
		Events: []model.Event{{Timestamp: 2000, Message: steady}},
	})
	var actual []string
	for _, test := range buildTimeline(document) {
		actual = append(actual, strings.Repeat("+", test.Count)+test.Text)
	}
	expected := "+The deployment of web:1 began.|++The service has reached a steady state.|+The deployment of web:2 began. It was rolled back.|" +
		"++ECS: failed container health checks.|+The service has reached a steady state."
	if strings.Join(actual, "|") != expected {
		t.Errorf("got %q", actual)
	}
}

func TestLogCommand_SelectsFailedStream(t *testing.T) {
	scaledIn := newExitedTask("c3", now, map[string]int{"web": 143})
	scaledIn.StopCode, scaledIn.Reason = "ServiceSchedulerInitiated", "Scaling activity initiated by (deployment ecs-svc/1)"
	otherRegion, quoted, redacted, fireLens := newLoggingContainer("web"), newLoggingContainer("web"), newLoggingContainer("web"), newLoggingContainer("web")
	otherRegion.LogRegion, quoted.LogStreamPrefix, redacted.LogGroup, fireLens.LogDriver = "us-east-2", "it's $HOME", "", "awsfirelens"
	crash := []model.Task{newExitedTask("a1", now, map[string]int{"web": 1})}
	for name, test := range map[string]struct {
		stopped    []model.Task
		containers []model.Container
		want       string
	}{
		"no failure": {[]model.Task{scaledIn}, []model.Container{newLoggingContainer("web")}, "aws logs tail /ecs/web --since 1h --region eu-west-1"},
		"a sidecar fails first": {
			[]model.Task{scaledIn, newExitedTask("a1", now-60, map[string]int{"proxy": 2, "web": 143})}, []model.Container{newLoggingContainer("proxy"), newLoggingContainer("web")},
			"aws logs tail /ecs/proxy --log-stream-names ecs/proxy/a1 --since 2h --region eu-west-1",
		},
		"another region": {crash, []model.Container{otherRegion}, "aws logs tail /ecs/web --log-stream-names ecs/web/a1 --since 2h --region us-east-2"},
		"shell syntax":   {crash, []model.Container{quoted}, `aws logs tail /ecs/web --log-stream-names 'it'\''s $HOME/web/a1' --since 2h --region eu-west-1`},
		"a hidden group": {crash, []model.Container{redacted}, ""},
		"another driver": {crash, []model.Container{fireLens}, ""},
	} {
		if actual := describeLogs(newServiceDocument(model.Health{StoppedTasks: test.stopped}, test.containers...), ""); actual.Command != test.want || actual.Description == "" {
			t.Errorf("%s: got %+v", name, actual)
		}
	}
}

func TestServiceRow_ListsApplicationBeforeSidecars(t *testing.T) {
	agent := model.Container{Name: "agent", Essential: true, Image: model.Image{Tag: "7", Repository: "datadog/agent"}}
	app := model.Container{Name: "main", Essential: true, Ports: []model.PortRange{{From: 80, To: 80}}, Image: model.Image{Digest: "sha256:0123456789abcdef"}}
	if images := NewServiceRow(newServiceDocument(model.Health{}, agent, app)).Images; images[0].Version != "sha256:01234567" || images[1].Version != "7" {
		t.Errorf("got %+v", images)
	}
}

func TestLogCommand_OmittedWhenItCannotWork(t *testing.T) {
	setRequirement := func(name, cause string) func(model.Redacted) {
		return func(document model.Redacted) {
			document.Startup = &model.Startup{LogGroups: []model.Requirement{{Name: name, Met: new(false), Cause: cause}}}
		}
	}
	for name, test := range map[string]struct {
		modify        func(model.Redacted)
		expectCommand bool
	}{
		"missing group":            {setRequirement("/ecs/web", "absent"), false},
		"another group is missing": {setRequirement("/ecs/proxy", "absent"), true},
		"a plan destroys it":       {setRequirement("/ecs/web", "destroyed"), true},
		"a task reports it missing": {func(document model.Redacted) {
			document.Health.StoppedTasks = []model.Task{{Revision: web1, StopCode: failedToStart, Reason: "The specified log group does not exist."}}
		}, false},
		"first plan": {func(document model.Redacted) {
			document.Declared, document.Running, document.Plan = document.Running, model.ResourceState{}, &model.Plan{Action: "create"}
		}, false},
	} {
		document := newServiceDocument(model.Health{}, newLoggingContainer("web"))
		test.modify(document)
		if actual := describeLogs(document, ""); (actual.Command != "") != test.expectCommand {
			t.Errorf("%s: logs = %+v", name, actual)
		}
	}
}

func TestLogCommand_SelectsEssentialContainerThatExitedZero(t *testing.T) {
	health := model.Health{StoppedTasks: []model.Task{newExitedTask("a1", now, map[string]int{"proxy": 0, "web": 137})}}
	for essential, expected := range map[bool]string{true: "ecs/proxy/a1", false: "ecs/web/a1"} {
		proxy := newLoggingContainer("proxy")
		proxy.Essential = essential
		if command := describeLogs(newServiceDocument(health, proxy, newLoggingContainer("web")), "").Command; !strings.Contains(command, expected) {
			t.Errorf("essential = %v: command = %q, expected stream %s", essential, command, expected)
		}
	}
}

func TestNewDiagnosis_MergesStopsAndListsFailedChange(t *testing.T) {
	exitCodes := map[string]int{"web": 1}
	document := newServiceDocument(model.Health{StoppedTasks: []model.Task{newExitedTask("b2", now, exitCodes), newExitedTask("a1", now-60, exitCodes)}})
	document.FailedRevision = &model.FailedRevision{Definition: &model.Definition{Revision: web2}, LastGood: &web1, Changes: &model.Comparison{Complete: true}}
	diagnosis := NewDiagnosis(document, "")
	if events := diagnosis.Timeline; len(events) != 1 || events[0].Count != 2 || events[0].Text != "A task of web:1 stopped: web exited with code 1" {
		t.Errorf("got %+v, expected one event for both tasks", events)
	}
	if failed := diagnosis.Failed; failed.LastGood != "web:1" || failed.Revision != "web:2" {
		t.Errorf("got %+v, expected a change from web:1 to web:2", failed)
	}
}
