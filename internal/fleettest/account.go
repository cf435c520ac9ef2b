package fleettest

import "fmt"

// buildAccountFixture returns the live state of the fleet as the JSON form of an awstest.AccountFixture.
func (f *Fleet) buildAccountFixture() object {
	var services, definitions, groups, revisions, tasks, repositories []object
	for _, s := range f.Services {
		revision := ecsARNPrefix + "service-revision/shop/" + s.Name + "/1"
		running := s.formatRevisionARN(s.runningRevision())
		services = append(services, object{
			"serviceArn": s.serviceARN(), "serviceName": s.Name, "clusterArn": clusterARN, "status": "ACTIVE", "desiredCount": 2, "runningCount": 2,
			"taskDefinition":          running,
			"loadBalancers":           []object{{"targetGroupArn": s.targetGroupARN(), "containerName": "app", "containerPort": 8080}},
			"deploymentConfiguration": object{"deploymentCircuitBreaker": object{"enable": true, "rollback": true}},
			"currentServiceRevisions": []object{{"arn": revision}},
			"deployments": []object{
				{"id": "ecs-svc/1", "status": "PRIMARY", "taskDefinition": running, "rolloutState": "COMPLETED", "createdAt": recordedAt - 9000, "runningCount": 2},
			},
			"events": []object{{"createdAt": recordedAt - 8800, "message": "(service " + s.Name + ") (deployment ecs-svc/1) deployment completed."}},
		})
		var images []object
		for i, container := range []object{s.Declared, s.Deployed}[:s.runningRevision()] {
			definitions = append(definitions, object{
				"taskDefinitionArn": s.formatRevisionARN(i + 1), "family": s.Name, "revision": i + 1, "status": "ACTIVE",
				"networkMode": "awsvpc", "memory": "512", "containerDefinitions": []object{container},
			})
			images = append(images, object{"imageDigest": formatDigest(i + 1), "imageTags": []string{fmt.Sprintf("1.%d.0", i+4)}, "imageStatus": "ACTIVE"})
		}
		revisions = append(revisions, object{
			"serviceRevisionArn": revision, "taskDefinition": running,
			"containerImages": []object{{"containerName": "app", "imageDigest": formatDigest(s.runningRevision())}},
		})
		tasks = append(tasks, object{
			"taskArn": ecsARNPrefix + "task/shop/" + s.Name, "clusterArn": clusterARN, "group": "service:" + s.Name, "desiredStatus": "RUNNING",
			"taskDefinitionArn": running, "containers": []object{{"name": "app", "imageDigest": formatDigest(s.runningRevision())}},
		})
		groups = append(groups, object{"TargetGroupArn": s.targetGroupARN(), "TargetType": "ip", "LoadBalancerArns": []string{"edge"}})
		repositories = append(repositories, object{"repositoryName": s.Name, "imageTagMutability": "MUTABLE", "images": images})
	}
	return object{
		"account": "123456789012", "region": "us-east-1", "recordedAt": recordedAt, "pageSize": 100,
		"clusters": []object{{"clusterArn": clusterARN, "clusterName": "shop", "status": "ACTIVE"}},
		"services": services, "taskDefinitions": definitions, "targetGroups": groups, "serviceRevisions": revisions, "repositories": repositories,
		"tasks": tasks,
	}
}

func formatDigest(number int) string { return fmt.Sprintf("sha256:%064d", number) }
