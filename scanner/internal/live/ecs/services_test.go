package ecs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/awstest"
	"ecsaudit/internal/optional"
	"ecsaudit/scanner/internal/live/livetest"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// The fixture's newest deployment, of web:3, was rolled back. One task stopped, and one runs with a failed sidecar.
var fixture = livetest.FormatService(`, "events": [{"message": "(service web) rolling back to deployment ecs-svc/1.", "createdAt": 1800000100}],
	"deployments": [{"id": "ecs-svc/1", "status": "PRIMARY", "taskDefinition": "ECS:task-definition/web:2", "rolloutState": "COMPLETED", "createdAt": 1700000000}]`) +
	livetest.ExpandARNs(`,
	"capacityProviders": [{"name": "spot", "autoScalingGroupProvider": {"managedTerminationProtection": "ENABLED"}}],
	"serviceRevisions": [{"serviceRevisionArn": "ECS:service-revision/main/web/2", "taskDefinition": "ECS:task-definition/web:3"}],
	"serviceDeployments": [
		{"serviceDeploymentArn": "ECS:service-deployment/main/web/2", "serviceArn": "ECS:service/main/web", "status": "ROLLBACK_SUCCESSFUL", "createdAt": 1800000000,
			"rollback": {"reason": "circuit breaker"}, "targetServiceRevision": {"arn": "ECS:service-revision/main/web/2"}},
		{"serviceDeploymentArn": "ECS:service-deployment/main/web/1", "serviceArn": "ECS:service/main/web", "status": "SUCCESSFUL", "createdAt": 1700000000}],
	"tasks": [
		{"taskArn": "ECS:task/main/stopped", "clusterArn": "ECS:cluster/main", "group": "service:web", "desiredStatus": "STOPPED",
			"taskDefinitionArn": "ECS:task-definition/web:3", "stopCode": "TaskFailedToStart", "stoppedReason": "Error: canary-password is invalid"},
		{"taskArn": "ECS:task/main/running", "clusterArn": "ECS:cluster/main", "group": "service:web", "desiredStatus": "RUNNING", "lastStatus": "RUNNING",
			"taskDefinitionArn": "ECS:task-definition/web:2", "startedAt": 1700000060,
			"containers": [{"name": "app", "imageDigest": "sha256:app"}, {"name": "sidecar", "lastStatus": "STOPPED", "exitCode": 137}]}]`)

func TestLoaders_ConvertResources(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.AssertLoads(ServiceNames, map[string]string{"main/web": "true", "main/absent": "false", "absent/web": livetest.NotFound})
	account.AssertLoads(ClusterProviders, map[string]string{"main": `["FARGATE","spot"]`, "absent": livetest.NotFound})
	account.AssertLoads(LastStarts, map[string]string{"main/web": "1700000060", "absent/web": livetest.NotFound})
}

func TestServices_BatchByClusterAndReportAbsence(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	names := []string{"main/web", "absent/web"}
	for i := range maxServicesPerCall {
		names = append(names, fmt.Sprint("main/absent-", i))
	}
	lookups := livetest.Load(account.Read(model.FactService), Services, names...)
	for i, expected := range []string{model.StatusActive, model.StatusClusterMissing, model.StatusMissing} {
		if status := optional.Value(lookups[i].Value).Health.Status; status != expected {
			t.Errorf("%s has status %q, expected %q", names[i], status, expected)
		}
	}
	account.AssertCallCounts(map[string]int{"ecs:DescribeServices": 3})
}

func TestServices_EmptyResponseIsNotAbsence(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.InjectFault("ecs:DescribeServices", awstest.Empty)
	livetest.AssertLookup(t, "web", GetService(account.Read(model.FactAllServices), livetest.ServiceID), "incomplete_response")
}

func TestSweep_FindsServicesClustersAndProviders(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	data := account.Replay(account.Read(model.FactAllServices, model.FactCapacityProvider))
	if ids := ListUnmanagedServices(data); !slices.Equal(ids, []arn.Service{livetest.ServiceID}) || len(data.Problems) > 0 {
		t.Errorf("ListUnmanagedServices = %v, Problems = %q", ids, data.Problems)
	}
	for kind, name := range map[string]string{model.KindCluster: "main", model.KindCapacityProvider: "spot"} {
		if keys := ListDescribedKeys(data, kind); !slices.Equal(keys, []string{livetest.Scope.Key(name)}) {
			t.Errorf("%s: keys = %q, expected %s", kind, keys, name)
		}
	}
}

func TestPopulate_SetsHistoryAndTasks(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	data := account.Read(model.FactAllServices, model.FactFailedRevision, model.FactStoppedTasks, model.FactRunningTasks, model.FactImages)
	livetest.AssertLookup(t, "digests", TaskDigests.Cache(data).Get(livetest.ServiceID.String()), `{"app":"sha256:app"}`)
	if content, err := data.EncodeSnapshot(); err != nil || strings.Contains(string(content), "canary-password") {
		t.Errorf("Snapshot = %s, %v; expected no secret", content, err)
	}
	data = account.Replay(data)
	failed, lastGood := FindFailedRevision(data, livetest.ServiceID)
	if failed.Name() != "web:3" || lastGood.Name() != "web:2" || FindContents(data, failed) == nil {
		t.Errorf("failed = %v, lastGood = %v; expected web:3 with its contents, and web:2", failed, lastGood)
	}
	health := livetest.PopulateService(data, model.Service{}, model.Image{}).Health
	if optional.Value(health.LatestDeployment).Reason != "circuit breaker" || len(health.StoppedTasks) != 1 || len(health.ImpairedTasks) != 1 {
		t.Errorf("Health = %+v, expected a rollback, one stopped task and one impaired task", health)
	}
}

func TestStoppedTasks_RedactReasonIfRevisionIsUnavailable(t *testing.T) {
	account := livetest.StartAccount(t, fixture)
	account.InjectFault("ecs:DescribeTaskDefinition", awstest.Denied)
	tasks := GetStoppedTasks(account.Read(model.FactAllServices, model.FactStoppedTasks), livetest.ServiceID)
	if len(tasks) != 1 || tasks[0].Reason != taskdef.RedactedValue {
		t.Errorf("tasks = %+v, expected one with a redacted reason", tasks)
	}
}
