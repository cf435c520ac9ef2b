// Package all links the loaders of every AWS service into the program. Its test fails if it omits a subpackage of live.
package all

import (
	_ "ecsaudit/scanner/internal/live/autoscaling" // each import registers the package's steps
	_ "ecsaudit/scanner/internal/live/cloudformation"
	_ "ecsaudit/scanner/internal/live/ec2"
	_ "ecsaudit/scanner/internal/live/ecr"
	_ "ecsaudit/scanner/internal/live/ecs"
	_ "ecsaudit/scanner/internal/live/elb"
	_ "ecsaudit/scanner/internal/live/eventbridge"
	_ "ecsaudit/scanner/internal/live/iam"
	_ "ecsaudit/scanner/internal/live/kms"
	_ "ecsaudit/scanner/internal/live/logs"
	_ "ecsaudit/scanner/internal/live/secretsmanager"
	_ "ecsaudit/scanner/internal/live/ssm"
	_ "ecsaudit/scanner/internal/live/sts"
)
