package startup

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ecsaudit/internal/image"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/check/reachability"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{
	fact: model.FactNetwork, run: checkNetwork, isNetworkCheck: true, dependsOnLaunchType: true,
	unprojectedTypes: resource.RegisterRaw(append(awsccSecurityGroupTypes,
		"awscc_ec2_route", "awscc_ec2_subnet_route_table_association", "awscc_ec2_nat_gateway", "awscc_ec2_vpc_endpoint")...),
	uncheckedDependencies: map[string]string{
		"aws_efs_file_system":                         "id",
		"aws_efs_mount_target":                        "file_system_id",
		"aws_efs_access_point":                        "id",
		"aws_fsx_windows_file_system":                 "id",
		"aws_s3files_file_system":                     "arn",
		"aws_s3files_mount_target":                    "file_system_id",
		"aws_s3files_access_point":                    "arn",
		"aws_service_discovery_http_namespace":        "arn",
		"aws_service_discovery_private_dns_namespace": "arn",
		"aws_ebs_snapshot":                            "id",
	},
})

// publicRegistryPattern matches the hosts that are known to be on the internet. Any other may be inside the VPC.
var publicRegistryPattern = regexp.MustCompile(`(^|\.)(docker\.io|docker\.com|public\.ecr\.aws|ghcr\.io|quay\.io|gcr\.io|pkg\.dev|registry\.gitlab\.com|` +
	`mcr\.microsoft\.com|registry\.k8s\.io|nvcr\.io|cgr\.dev|docker\.elastic\.co|redhat\.io|redhat\.com|datadoghq\.com|fluentbit\.io)$`)

// connection is a connection that the agent opens from the task's interface.
type connection struct {
	reachability.Destination
	requirement model.Requirement
	isSensitive bool
}

func checkNetwork(a *checkRun) {
	if a.skipsNetwork() || !a.checkNetworkResourcesExist() || !a.checkSameVPC() || !a.isFargate {
		return
	}
	for _, connection := range a.listConnections() {
		c := a.newChecker(a.network.isSensitive)
		c.isSensitive = c.isSensitive || connection.isSensitive
		c.requireInAllSubnets(connection.requirement, func(resolver *projection.TaskResolver, task taskInterface) reachability.Outcome {
			routing := resolver.FindRouting(task.subnet.ID)
			if task.subnet.CIDR == "" {
				return reachability.Outcome{Result: unknown.NewMaybeResult("its subnet has only IPv6, and those paths are not followed")}
			}
			return reachability.CheckReachability(reachability.Source{Host: task.host, HasPublicIP: a.network.hasPublicIP, Routing: routing}, connection.Destination)
		})
	}
}

// checkNetworkResourcesExist reports the subnets and security groups that do not exist. It returns false if there are any.
func (a *checkRun) checkNetworkResourcesExist() bool {
	allExist := true
	checkExistence := func(kind string, ids []unknown.Text, findResource func(c *checker, id unknown.Text) projection.Existence) {
		for _, id := range ids {
			c := a.newChecker(a.network.isSensitive)
			existence := findResource(c, id)
			// On Fargate, the requirement of each connection reports what is unknown.
			if existence.Truth == unknown.No || existence.Truth == unknown.Maybe && !a.isFargate {
				c.addExistenceRequirement(model.Requirement{Kind: kind, Name: string(id), Location: c.CurrentScope().Region}, existence)
			}
			allExist = allExist && existence.Truth != unknown.No
		}
	}
	checkExistence("subnet", a.network.subnetIDs, func(c *checker, id unknown.Text) projection.Existence { return c.FindSubnet(id).Existence })
	checkExistence("security_group", a.network.groupIDs, func(c *checker, id unknown.Text) projection.Existence { return c.FindSecurityGroup(id).Existence })
	return allExist
}

// checkSameVPC compares the VPC of each subnet and security group with that of the first subnet. It returns false if one differs.
func (a *checkRun) checkSameVPC() bool {
	firstIndex := slices.IndexFunc(a.network.subnetIDs, func(id unknown.Text) bool {
		return a.newChecker(a.network.isSensitive).FindSubnet(id).Truth == unknown.Yes
	})
	if firstIndex < 0 {
		return true
	}
	allMatch := true
	checkVPC := func(kind string, ids []unknown.Text, compareVPC func(c *checker, id, vpc unknown.Text) (name string, result unknown.Result)) {
		for _, id := range ids {
			c := a.newChecker(a.network.isSensitive)
			first := c.FindSubnet(a.network.subnetIDs[firstIndex])
			if name, result := compareVPC(c, id, first.VPC); result.Truth != unknown.Yes {
				c.addRequirement(model.Requirement{Kind: kind, Name: name, Location: formatID(first.Existence, first.ID)}, result)
				allMatch = allMatch && result.Truth != unknown.No
			}
		}
	}
	checkVPC("subnet", a.network.subnetIDs[firstIndex+1:], func(c *checker, id, vpc unknown.Text) (string, unknown.Result) {
		subnet := c.FindSubnet(id)
		if subnet.Truth != unknown.Yes {
			return string(id), subnet.Result
		}
		return formatID(subnet.Existence, subnet.ID), c.CompareVPCs(subnet.VPC, vpc)
	})
	checkVPC("security_group", a.network.groupIDs, func(c *checker, id, vpc unknown.Text) (string, unknown.Result) {
		group := c.FindSecurityGroup(id)
		if group.Truth != unknown.Yes {
			return string(id), group.Result
		}
		return formatID(group.Existence, group.IDs[0]), c.CheckGroupVPC(group, vpc)
	})
	return allMatch
}

// listConnections returns one connection for each distinct destination.
func (a *checkRun) listConnections() (connections []connection) {
	// Before platform 1.4, Fargate's own interface logs in to ECR and reads secrets. Windows has only 1.0.0, which behaves as 1.4.
	isWindows := strings.HasPrefix(string(optional.Value(a.launch.Platform).OperatingSystemFamily), "WINDOWS")
	isLegacyPlatform := !isWindows && slices.Contains([]string{"1.0.0", "1.1.0", "1.2.0", "1.3.0"}, optional.Value(a.settings).PlatformVersion)
	for _, container := range a.launch.Containers {
		addConnection := func(kind, setting, name string, to reachability.Destination) {
			to.Port = cmp.Or(to.Port, reachability.HTTPS)
			if isLegacyPlatform && slices.Contains([]unknown.Text{"ecr.api", "secretsmanager", "ssm"}, to.Service) ||
				slices.ContainsFunc(connections, func(other connection) bool { return other.Destination == to && other.requirement.Name == name }) {
				return
			}
			requirement := model.Requirement{Kind: kind, Container: container.Name, Setting: setting, Name: name, Port: to.Port}
			connections = append(connections, connection{to, requirement, a.isSensitiveSetting(container.Name, setting)})
		}
		addServiceConnection := func(kind, setting, service, region string) {
			name, to := a.resolveServiceDestination(service, region)
			addConnection(kind, setting, name, to)
		}
		if repository, isInECR := a.resolveRepository(container.Image); isInECR == unknown.Yes && !usesAlternativeEndpoint(container.Image) {
			for _, service := range []string{"ecr.api", "ecr.dkr", reachability.S3} {
				addServiceConnection("image", "image", service, repository.Region)
			}
		} else {
			host, to := a.resolveRegistryDestination(container.Image)
			addConnection("registry", "image", host, to)
		}
		if container.Logs != nil {
			addServiceConnection("log_group", "logConfiguration", "logs", container.Logs.Region)
		}
		for _, reference := range container.Secrets {
			service, region := a.resolveSecretService(reference)
			addServiceConnection(kindSecret, reference.Setting, service, region)
		}
		if len(container.Files) > 0 {
			addServiceConnection("environment_file", "environmentFiles", reachability.S3, "")
		}
	}
	return connections
}

// resolveServiceDestination returns an AWS service in region, which defaults to the task's. An empty service is an unknown secret store.
func (a *checkRun) resolveServiceDestination(service, region string) (name string, to reachability.Destination) {
	if service == "" {
		return "secrets", reachability.Destination{PrivateAddressReason: a.explainUnknown("where a secret comes from")}
	}
	taskRegion := a.resolver.ProviderScope.Region
	if region = cmp.Or(region, taskRegion); !unknown.Text(region).IsKnown() {
		region = ""
	}
	if name = service; region != "" && taskRegion != "" && region != taskRegion {
		name += " in " + region
	}
	return name, reachability.Destination{Service: unknown.Text(service), Region: unknown.Text(region)}
}

// usesAlternativeEndpoint reports whether imageName has a dual-stack or FIPS host of ECR, which the ecr.dkr endpoint does not serve.
func usesAlternativeEndpoint(imageName string) bool {
	host := image.Parse(imageName).Registry
	return strings.Contains(host, ".dkr-ecr") || strings.Contains(host, "ecr-fips")
}

func (a *checkRun) resolveRegistryDestination(imageName string) (host string, to reachability.Destination) {
	host, port, _ := strings.Cut(image.Parse(imageName).Registry, ":")
	to.Port, _ = strconv.Atoi(port)
	switch {
	case host == "" || !unknown.Text(host).IsKnown():
		return "its registry", reachability.Destination{PrivateAddressReason: a.explainUnknown("the registry of an image")}
	case !publicRegistryPattern.MatchString(host):
		to.PrivateAddressReason = "an image's registry may have a private address, and DNS is not read"
	}
	return host, to
}

// resolveSecretService returns the AWS service that stores reference, or "" if it is unknown.
func (a *checkRun) resolveSecretService(reference taskdef.SecretReference) (service, region string) {
	valueFrom := a.resolver.Expand(unknown.Text(reference.From))
	name, _, _ := valueFrom.Cut(":")
	switch service, scope, _ := projection.SplitARN(valueFrom); {
	case service == "secretsmanager" || service == "ssm":
		return service, scope.Region
	case reference.Setting == "repositoryCredentials":
		return "secretsmanager", ""
	case service == "" && !name.HasPlaceholder(), valueFrom.HasPrefix("/"):
		return "ssm", ""
	}
	return "", ""
}
