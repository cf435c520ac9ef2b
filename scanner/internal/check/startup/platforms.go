package startup

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/image"
	"ecsaudit/internal/optional"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/live/ecr"
	"ecsaudit/scanner/internal/projection"
	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

var _ = registerCheck(&check{fact: model.FactPlatforms, run: checkPlatforms})

// otherPlatform is the code for an image that has no build for the task's platform.
const otherPlatform unknown.Code = "other_platform"

// platform uses the values of an image manifest. An empty field matches any value.
type platform struct{ system, architecture string }

// compatibleArchitectures maps a 64-bit architecture to the 32-bit one whose programs it may also run.
var compatibleArchitectures = map[string]string{"amd64": "386", "arm64": "arm"}

func newPlatform(launch *taskdef.Launch, isFargate bool) (required platform) {
	if isFargate {
		required = platform{"linux", "amd64"}
	}
	configured := optional.Value(launch.Platform)
	if system, _, _ := strings.Cut(string(configured.OperatingSystemFamily), "_"); system != "" {
		required.system = strings.ToLower(system)
	}
	switch configured.CpuArchitecture {
	case types.CPUArchitectureX8664:
		required.architecture = "amd64"
	case types.CPUArchitectureArm64:
		required.architecture = "arm64"
	}
	return required
}

func (p platform) String() string { return strings.Trim(p.system+"/"+p.architecture, "/") }

// canRun reports whether p supports a build such as "linux/amd64".
func (p platform) canRun(build string) bool {
	system, architecture, _ := strings.Cut(build, "/")
	return (p.system == "" || system == p.system) &&
		(p.architecture == "" || architecture == p.architecture || architecture == compatibleArchitectures[p.architecture])
}

// checkPlatforms reads only the manifests of new and failing images, because ECR counts each read as a pull.
func checkPlatforms(a *checkRun) {
	required, isPlanned, isFailing := newPlatform(a.launch, a.isFargate), a.isDeployed || a.definition != nil, a.isFailing()
	if a.acceptsAnyArchitecture {
		required.architecture = ""
	}
	hasUnknownPlatform := a.launch.Unknown.Covers("runtimePlatform")
	if required == (platform{}) && !hasUnknownPlatform || !isPlanned && !isFailing && !a.isUndeployed {
		return
	}
	previousImages := a.listPreviousImages(required)
	// A fix must not advise deploying a registered revision that moves to a platform which its image lacks.
	isPlanned = isPlanned || a.isUndeployed && previousImages == nil
	for _, container := range a.launch.Containers {
		isIntroduced := isPlanned && (hasUnknownPlatform || !slices.Contains(previousImages, container.Image))
		if !isIntroduced && !isFailing {
			continue
		}
		c := a.newChecker(a.isSensitiveSetting(container.Name, "image") || a.sensitiveSettings.Covers("runtimePlatform"))
		c.isPlanned = isIntroduced && a.definition != nil && a.definition.Action.Creates()
		requirement := model.Requirement{Kind: "image", Container: container.Name, Setting: "image", Name: unknown.FormatPlaceholders(container.Image), Location: required.String()}
		if hasUnknownPlatform {
			c.addRequirement(requirement, unknown.NewMaybeResult(a.explainUnknown("its runtime_platform")))
		} else {
			c.checkBuilds(requirement, container.Image, required)
		}
	}
}

func (c *checker) checkBuilds(requirement model.Requirement, imageName string, required platform) {
	switch builds := c.loadBuilds(imageName); {
	case builds.IsUnavailable():
		c.addRequirement(requirement, builds.Result)
	case !builds.IsNotFound():
		isSupported := slices.ContainsFunc(*builds.Value, required.canRun)
		c.addRequirement(requirement, unknown.Result{Truth: unknown.FromBool(isSupported), Code: otherPlatform, Detail: strings.Join(*builds.Value, ", ")})
	case c.isFailedDeployment: // for a next task, the image-missing rule reports it
		c.addRequirement(requirement, unknown.NewNo(projection.Absent))
	}
}

// loadBuilds returns the platforms in the manifest of imageName.
func (c *checker) loadBuilds(imageName string) (builds unknown.Lookup[[]string]) {
	reference := image.Parse(imageName)
	scope, key, isReadable := ecr.FormatPlatformKey(reference)
	switch _, isNew := unknown.ParseRepositoryPlaceholder(reference.Name); {
	case isNew || c.Inventory.CreatesRepository(reference):
		builds.Result = unknown.NewMaybeResult("the plan creates the repository of its image")
	case !unknown.Text(imageName).IsKnown():
		builds.Result = unknown.NewMaybeResult(c.explainUnknown("its image"))
	case !isReadable:
		builds.Result = unknown.NewMaybeResult("only the images in private ECR repositories can be read")
	default:
		builds = c.Load(ecr.Platforms, scope, unknown.Text(key))
	}
	return builds
}

// isFailing reports whether t belongs to a deployment that has failures and no running task.
func (t *task) isFailing() bool {
	return t.isFailedDeployment || t.hasDeployment(func(deployment model.Deployment) bool {
		return (deployment.State == "FAILED" || deployment.FailedTasks > 0) && optional.Value(deployment.RunningCount) == 0
	})
}

// listPreviousImages returns the images of the revision before the apply, if its platform equals required.
func (a *checkRun) listPreviousImages(required platform) []string {
	var contents *taskdef.Contents
	isFargate := a.isFargate
	switch {
	case a.liveService != nil:
		contents, _ = findRegistered(a.resolver.Inventory, a.resolver.Data, a.liveService.RunningRevision(a.scope))
		isFargate = isFargate && a.liveService.Settings.LaunchType != "EC2"
	case a.service != nil && a.service.Before != nil:
		contents, _ = findRegistered(a.resolver.Inventory, a.resolver.Data, arn.ParseRevision(a.service.Before.TaskDefinition, a.scope))
	case a.service == nil && a.definition != nil && a.definition.Previous != nil:
		contents = a.definition.Previous.Contents()
	}
	if contents == nil || newPlatform(contents.Launch(), isFargate) != required {
		return nil
	}
	return slices.Collect(maps.Values(contents.Images()))
}
