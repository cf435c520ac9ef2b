package ecsaudit.lib

# Maps the text of a stopped task or an event to a cause. The first matching row applies, so the order matters: a network error
# can follow the text of any other error, and a missing log group is also a ResourceNotFoundException. The text includes
# resource names, which can contain any word, so each pattern is a phrase or a delimited error code.
_causes := [
	{
		"id": "efs_access",
		"text": `failed to invoke EFS utils.*access denied by server`,
		"because": "the EFS file system denies the mount",
		"fix": "Allow elasticfilesystem:ClientMount in the file system's policy or the task role, and check the volume's authorization_config.",
	},
	{
		"id": "efs_mount_target",
		"text": `failed to invoke EFS utils.*Failed to resolve`,
		"because": "the EFS file system has no mount target that the task can resolve",
		"fix": "Check file_system_id, and create a mount target in each zone of the task's subnets.",
	},
	{
		"id": "efs_directory",
		"text": `failed to invoke EFS utils.*No such file or directory`,
		"because": "the EFS volume's root directory does not exist",
		"fix": "Create the directory or correct root_directory, or use an access point with creation_info.",
	},
	{
		"id": "efs_network",
		"text": `failed to invoke EFS utils.*(timed out|timeout after|mount system call failed)`,
		"because": "the task cannot connect to the EFS mount target",
		"fix": "Allow TCP port 2049 out of the task's security groups, and into those of the mount targets.",
	},
	{
		"id": "efs",
		"text": `failed to invoke EFS utils`,
		"because": "an EFS volume cannot be mounted",
		"fix": "Check the volume's file system, its mount targets and their security groups.",
	},
	{
		"id": "balancer_role",
		"text": `not authorized to perform: elasticloadbalancing:|failed to register (targets|instances) in .*(not authorized|unable to assume)`,
		"because": "the role with which ECS manages the load balancer lacks a permission",
		"fix": "Allow that action for the service's iam_role, or the role_arn of its advanced_configuration. The execution role is not used for it.",
	},
	{
		"id": "logs_network",
		"text": `logger args: : signal: killed`,
		"because": "the task probably has no network path to CloudWatch Logs",
		"fix": "Give the task's subnets a NAT gateway, a public IP address or a logs endpoint, and allow TCP port 443 out of its security groups.",
	},
	{
		"id": "local_port",
		"text": `dial tcp (127\.0\.0\.1|localhost|\[::1\]):\d+`,
		"because": "nothing listens on the local port that its log driver uses",
		"fix": "Start the log router first, with dependsOn, or correct the address in the container's logConfiguration.",
	},
	{
		"id": "host_name",
		"text": `no such host`,
		"because": "a host name cannot be resolved",
		"fix": "Check the host in the image's name. If it is right, check that DNS works in the VPC.",
	},
	{
		"id": "network",
		"text": `There is a connection issue|i/o timeout|Client\.Timeout exceeded|dial tcp|context deadline exceeded`,
		"because": "the network does not reach a registry or an AWS service",
		"fix": "Give the task's subnets a NAT gateway, a public IP address or VPC endpoints, and allow TCP port 443 out of its security groups.",
	},
	{
		"id": "waited_for",
		"text": `^container \S+ exited with code`,
		"because": "a container that the others wait for has failed",
		"fix": "Read that container's last log lines, and correct the error that they show. Then deploy again.",
	},
	{
		"id": "role",
		"text": `unable to assume (the )?role`,
		"because": "ECS cannot assume a role of the task",
		"fix": "Make sure that the role exists, and that its trust policy allows ecs-tasks.amazonaws.com.",
	},
	{
		"id": "permission",
		"text": `not authorized to perform|(^|\s)AccessDenied(Exception)?: `,
		"because": "the execution role lacks a permission",
		"fix": "Allow that action in a policy of the execution role. Check the name too: AWS also denies access to a secret that does not exist.",
	},
	{
		"id": "environment_file",
		"text": `failed to download env files`,
		"because": "an environment file cannot be downloaded",
		"fix": "Check that the object in environmentFiles exists, that the execution role may read it, and that the task can reach S3.",
	},
	{
		"id": "platform",
		"text": `matching platform|no matching manifest|no match for platform|exec format error`,
		"because": "the image is built for another CPU architecture",
		"fix": "Build the image for the task's architecture, or change runtime_platform in the task definition.",
	},
	{
		"id": "pull_limit",
		"text": `(^|\s)toomanyrequests: |429 Too Many Requests`,
		"because": "the registry limits how often images are pulled",
		"fix": "Copy the image to ECR, use an ECR pull-through cache, or set repositoryCredentials.",
	},
	{
		"id": "disk",
		"text": `no space left on device`,
		"because": "the disk is full",
		"fix": "Raise ephemeral_storage on Fargate, or free disk space on the instance. A smaller image also helps.",
	},
	{
		"id": "image",
		"text": `CannotPull.*(not found|manifest unknown)`,
		"because": "the image is not in the registry",
		"fix": "Push the image or correct its tag, then deploy again.",
	},
	{
		"id": "image_access",
		"text": `CannotPull.*(pull access denied|401 Unauthorized|403 Forbidden)`,
		"because": "the registry refuses the pull",
		"fix": "Check the repository's name. Then check the execution role and the repository's policy or, outside ECR, repositoryCredentials.",
	},
	{
		"id": "log_group",
		"text": `log group does not exist`,
		"because": "the log group does not exist",
		"fix": "Create the log group, or correct awslogs-group in the task definition.",
	},
	{
		"id": "secret_key",
		"text": `did not contain json key`,
		"because": "a secret lacks a JSON key that the task reads",
		"fix": "Add the key to the secret's value, or correct the key in valueFrom. Then deploy again.",
	},
	{
		"id": "parameter",
		"text": `invalid (ssm )?parameters:`,
		"because": "an SSM parameter does not exist",
		"fix": "Create the parameter, or correct its name in valueFrom. Then deploy again.",
	},
	{
		"id": "secret_arn",
		"text": `unable to (pull|retrieve) secret.*invalid ARN format`,
		"because": "a secret's ARN is malformed",
		"fix": "Correct valueFrom. After a JSON key, the ARN must end in two colons: ARN:key::.",
	},
	{
		"id": "secret",
		"text": `(pull|retrieve|fetch) secrets? .*(\sResourceNotFoundException: |marked for deletion)|can't find the specified secret`,
		"because": "a secret does not exist, or has no value",
		"fix": "Create or restore the secret and give it a value, or correct valueFrom. Then deploy again.",
	},
	{
		"id": "command",
		"text": `executable file not found|exec: .*(no such file or directory|permission denied)`,
		"because": "the container's command cannot be run",
		"fix": "Correct command or entryPoint in the task definition, or put the program into the image.",
	},
	{
		"id": "no_instances",
		"text": `No Container Instances were found|EMPTY CAPACITY PROVIDER`,
		"because": "the cluster has no container instances",
		"fix": "Start instances that join the cluster. Check the Auto Scaling group, and ECS_CLUSTER in its user data.",
	},
	{
		"id": "instances_full",
		"text": `insufficient (memory|CPU|GPU)|(^|[\s"])(?-i:RESOURCE:(MEMORY|CPU|GPU|ENI))`,
		"because": "no container instance has enough room",
		"fix": "Add instances or use larger ones, or lower what the task reserves.",
	},
	{
		"id": "port_taken",
		"text": `already using a port`,
		"because": "the task's host port is in use on the instances",
		"fix": "Set hostPort to 0 or use the awsvpc network mode, or add instances.",
	},
	{
		"id": "constraint",
		"text": `missing an attribute|placement constraint|encountered error "?(MemberOf|distinctInstance)`,
		"because": "no container instance meets the task's constraints",
		"fix": "Check the placement constraints, and that the instances are in the service's subnets and have a current ECS agent.",
	},
	{
		"id": "quota",
		"text": `reached the limit on the number of`,
		"because": "the account has reached a quota",
		"fix": "Ask for a higher quota in Service Quotas, or stop tasks that you do not need.",
	},
	{
		"id": "capacity",
		"text": `Capacity is unavailable`,
		"because": "Fargate has no capacity at the moment",
		"fix": "Add subnets in other Availability Zones. On FARGATE_SPOT, add FARGATE to the capacity provider strategy.",
	},
	{
		"id": "addresses",
		"text": `(^|\s)InsufficientFreeAddresses(InSubnet)?([.:]?$|[.:]\s)|enough free addresses`,
		"because": "a subnet has no free IP address",
		"fix": "Add subnets that have free addresses to the service.",
	},
	{
		"id": "deadlock",
		"text": `unable to stop or start tasks during a deployment`,
		"summary": "ECS could not replace a task",
		"because": "the minimum and maximum percentages leave no room to stop or start one",
		"fix": "Lower deployment_minimum_healthy_percent, or raise deployment_maximum_percent.",
	},
	{
		"id": "task_protection",
		"text": `unable to scale in`,
		"summary": "ECS could not stop a task",
		"because": "it has scale-in protection",
		"fix": "Wait until the protection expires, or remove it with aws ecs update-task-protection.",
	},
]

# Maps the reason of a failed deployment to a cause. The first match applies, because a hook's error can quote any other text.
# A row with `only_without_failed_tasks` is ignored if there are failed tasks, which are more specific.
_deployment_causes := [
	{
		"text": `lifecycle hook(\(s\)|s)? (execution )?failed`,
		"cause": "A lifecycle hook failed.",
		"advice": "Read the logs of the hook's function, and check the permissions of the hook's role. Then deploy again.",
	},
	{
		"text": `not authorized to perform: elasticloadbalancing:`,
		"cause": "The role with which ECS manages the load balancer lacks a permission.",
		"advice": _fixes.balancer_role,
	},
	{
		"text": `invalid networking configuration`,
		"cause": "ECS rejected the service's networking configuration.",
		"advice": "Check that its Cloud Map services, target groups, listener rules, subnets and security groups exist. Then deploy again.",
	},
	{
		"text": `(active|CloudWatch) alarm|(^|\s)alarms? (detected|(was |were )?triggered)`,
		"cause": "A CloudWatch alarm went off during the deployment.",
		"advice": "Read the alarm's history in CloudWatch, and the logs from that time. Correct the release, then deploy again.",
		"only_without_failed_tasks": true,
	},
	{
		"text": `(stopped|rolled back|requested|initiated) (by (the |a )?user|manually)(\.|\s|$)|(^|\s)(user initiated|manually stopped)`,
		"cause": "Someone stopped the deployment.",
		"advice": "Ask who stopped it and why; CloudTrail has the StopServiceDeployment call. Then deploy again, or undo the change in the code.",
		"only_without_failed_tasks": true,
	},
]

_matching_cause(text) := [row | some row in _causes; regex.match($"(?is){row.text}", text)][0]

# Maps a target health reason to a cause. The first match applies.
_health_causes := [
	{
		"text": `with these codes: \[5\d\d`,
		"because": "the application answers with a server error",
		"fix": "Read the application's logs, and correct the error that they show. Check what it depends on, such as its database.",
	},
	{
		"text": `Elb\.InternalError|due to an internal error`,
		"because": "the load balancer had an internal error",
		"fix": "Check the AWS Health Dashboard, and scan again.",
	},
	{
		"text": `Target\.ResponseCodeMismatch|with these codes`,
		"because": "the application answers with a status that the check does not accept",
		"fix": "Make the target group's health check path and matcher agree with what the application answers.",
	},
	{
		"text": `Target\.Timeout|timed out`,
		"because": "the check gets no answer in time",
		"fix": "Allow the load balancer in the task's security group. If the application starts slowly, raise health_check_grace_period_seconds.",
	},
	{
		"text": `Target\.NotInUse|Availability Zone|not configured to receive traffic`,
		"because": "the load balancer does not use that zone or that target group",
		"fix": "Run the tasks only in zones where the load balancer has a subnet, and make sure that a listener forwards to the group.",
	},
	{
		"text": ``,
		"fix": "Check that the application listens on 0.0.0.0, on the check's port. If it starts slowly, raise health_check_grace_period_seconds.",
	},
]

_exit_code_meanings := {
	126: "its command is not executable",
	127: "its command was not found",
	134: "that code means SIGABRT",
	137: "that code means SIGKILL: it ran out of memory, or did not stop in time",
	139: "that code means a segmentation fault",
	143: "that code means SIGTERM",
}

_fixes := object.union({row.id: row.fix | some row in _causes}, {
	"memory": "Raise the memory limit in the task definition, or make the application use less. Then deploy again.",
	"exit": "Read the container's last log lines, and correct the error that they show. Then deploy again.",
	"killed": "Compare the task's memory use with its limit, and read the container's last log lines.",
	"finished": "A service's container must keep running. Run its program in the foreground, or run a job that ends as a scheduled task.",
	"container_health": "Run the healthCheck command in the image to see why it fails. If the application starts slowly, raise startPeriod.",
	"load_balancer": "Allow the load balancer to reach the task's port, in both security groups and in every zone of the service.",
	"other_vpc": "Give the service subnets and security groups of one VPC. Then deploy again.",
	"gone": "Give the service subnets and security groups that exist. Then deploy again.",
	"essential_helper": "If the container is meant to exit, set essential = false on it, and make the others wait for it with dependsOn.",
	"quoted": "Correct what AWS's text names. Then deploy again.",
})
