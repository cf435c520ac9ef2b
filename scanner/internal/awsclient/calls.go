package awsclient

import (
	"cmp"
	"strings"
)

// Call is one AWS action that ecsaudit can make.
type Call struct {
	// Permission is the IAM action.
	Permission string
	// Limit is the call's throttling bucket. It is nil for a permission that is required but never called.
	Limit *Limit
}

// Limit is AWS's token bucket for one account and region. Calls that share a bucket point to the same Limit.
type Limit struct {
	Burst     int
	PerSecond float64
}

// iamPrefixes maps SDK service IDs to IAM service prefixes, where they differ.
var iamPrefixes = map[string]string{
	"Application Auto Scaling": "application-autoscaling", "Elastic Load Balancing v2": "elasticloadbalancing", "CloudWatch Logs": "logs",
	"EventBridge": "events",
}

func formatIAMAction(service, operation string) string {
	if operation == "ListObjectsV2" {
		return "s3:ListBucket"
	}
	return cmp.Or(iamPrefixes[service], strings.ToLower(strings.ReplaceAll(service, " ", ""))) + ":" + operation
}
