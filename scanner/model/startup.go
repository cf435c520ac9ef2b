package model

import (
	"reflect"
	"slices"
	"strings"
)

// The facts of the requirement lists. Each equals the `fact` tag of a field of Startup.
const (
	FactPlatforms        Fact = "platforms"
	FactRoles            Fact = "roles"
	FactSecrets          Fact = "secrets"
	FactLogGroups        Fact = "log_groups"
	FactPermissions      Fact = "permissions"
	FactServicePlacement Fact = "service_place"
	FactLaunch           Fact = "launch"
	FactNetwork          Fact = "network"
	FactLoadBalancers    Fact = "load_balancers"
)

// Startup lists the requirements of the next task, and whether each is met. In a state that is a task of the running revision, in AWS
// as it is. In a plan it is a task of the revision that will run, in AWS as the apply will leave it.
type Startup struct {
	// The revision that the next task runs.
	Revision *Revision `json:"revision,omitzero"`
	// Whether that is the declared definition.
	Declared bool `json:"declared"`
	// Whether the apply itself starts tasks.
	Deploys bool `json:"deploys"`
	// Whether the desired count is above zero or unknown, and any schedule is enabled.
	HasDesiredTasks bool `json:"wanted"`
	// Whether at least one task is running.
	Running bool `json:"running"`
	// Whether tasks run on Fargate.
	Fargate bool `json:"fargate"`
	// When the newest running task started, in Unix seconds. It is read only when a requirement is not met.
	LastStartedAt int64 `json:"last_started_at,omitzero"`
	// The images that a plan introduces, or that fail to start. `place` is the task's platform, and `detail` lists the image's.
	Platforms []Requirement `json:"platforms" fact:"platforms" label:"-"`
	// The execution role and the task role: each must exist and trust ECS tasks.
	Roles []Requirement `json:"roles" fact:"roles" label:"role {name}"`
	// The secrets and parameters that the agent reads.
	Secrets []Requirement `json:"secrets" fact:"secrets" label:"{kind} {name}"`
	// The `awslogs` groups that the agent is not configured to create.
	LogGroups []Requirement `json:"log_groups" fact:"log_groups" label:"log group {name}"`
	// What the execution role must be allowed to do.
	Permissions []Requirement `json:"permissions" fact:"permissions" label:"its permissions"`
	// What a service that a plan creates or moves needs: its `cluster`, a free `name` there, and each `capacity_provider`.
	Placement []Requirement `json:"place" fact:"service_place" label:"-"`
	// What a schedule needs to start its task: its `cluster`, its `role`, and permission to run the `revision` and to pass its roles.
	Launch []Requirement `json:"launch,omitzero" fact:"launch" label:"-"`
	// Each host that a Fargate task must reach while it starts; and any subnet or security group that does not exist.
	Network []Requirement `json:"network" fact:"network" label:"its network"`
	// What each load balancer must reach of an `awsvpc` task: its port, its health check port and its zone.
	LoadBalancers []Requirement `json:"load_balancers" fact:"load_balancers" label:"the path from its load balancer"`
}

// requirementList describes a field of Startup whose type is []Requirement.
type requirementList struct {
	fieldIndex int
	jsonName   string
	fact       Fact
	// label is the template for DescribePlanned. It is "-" for a list that is omitted there.
	label string
}

var requirementLists = findRequirementLists()

func findRequirementLists() (lists []requirementList) {
	for field := range reflect.TypeFor[Startup]().Fields() {
		if field.Type == reflect.TypeFor[[]Requirement]() {
			jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			lists = append(lists, requirementList{field.Index[0], jsonName, Fact(field.Tag.Get("fact")), field.Tag.Get("label")})
		}
	}
	return lists
}

// ListStartupFacts returns the facts of the requirement lists, in field order.
func ListStartupFacts() (facts []Fact) {
	for _, list := range requirementLists {
		facts = append(facts, list.fact)
	}
	return facts
}

func addStartupFacts(facts map[Fact]string) map[Fact]string {
	for _, list := range requirementLists {
		facts[list.fact] = "`startup." + list.jsonName + "`"
	}
	return facts
}

func (s *Startup) selectList(list requirementList) *[]Requirement {
	requirements, _ := reflect.TypeAssert[*[]Requirement](reflect.ValueOf(s).Elem().Field(list.fieldIndex).Addr())
	return requirements
}

// GroupRequirementsByFact returns each list of requirements, keyed by its `fact` tag.
func (s *Startup) GroupRequirementsByFact() map[Fact]*[]Requirement {
	lists := make(map[Fact]*[]Requirement, len(requirementLists))
	for _, list := range requirementLists {
		lists[list.fact] = s.selectList(list)
	}
	return lists
}

// DescribePlanned returns the distinct labels of the requirements that a plan affects, in field order. A label is the
// `label` tag of the list, with the requirement's Kind and Name substituted.
func (s *Startup) DescribePlanned() (labels []string) {
	for _, list := range requirementLists {
		for _, requirement := range *s.selectList(list) {
			if !requirement.Planned || list.label == "-" {
				continue
			}
			label := strings.TrimSpace(strings.NewReplacer("{kind}", requirement.Kind, "{name}", requirement.Name).Replace(list.label))
			if !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return labels
}

// Requirement is one resource, permission or network path that a task needs.
type Requirement struct {
	// What is needed, such as `execution_role`, `task_role`, `image`, `log_group`, `secret`, `parameter`, `key` or `environment_file`.
	Kind string `json:"kind" text:"fixed"`
	// The name of the container that has the requirement.
	Container string `json:"container,omitzero" text:"name"`
	// The container setting that references the required resource, such as `secrets`.
	Setting string `json:"setting,omitzero" text:"fixed"`
	// The variable or log option that a secret goes into.
	Variable string `json:"variable,omitzero" text:"name"`
	// Its name. A part that is unknown until the apply reads `*`, or `?` for each character.
	Name string `json:"name,omitzero" text:"name"`
	// Its address, where a plan declares or destroys it.
	Address string `json:"address,omitzero" text:"fixed"`
	// The scope of the lookup, such as a region or a subnet.
	Location string `json:"place,omitzero" text:"name"`
	// The role that needs a permission.
	Role string `json:"role,omitzero" text:"name"`
	// The IAM action of a permission.
	Action string `json:"action,omitzero" text:"fixed"`
	// The ARN that a statement must cover to grant the permission.
	Resource string `json:"resource,omitzero" text:"name"`
	// The port that must be reached.
	Port int `json:"port,omitzero"`
	// Whether the task has it in some of its subnets. `place` then lists the others.
	Partial bool `json:"partly,omitzero"`
	// Whether the task starts without it, as it does without its log group on EC2 in non-blocking mode.
	Optional bool `json:"optional,omitzero"`
	// The security group rule that is missing.
	MissingRule *MissingSecurityGroupRule `json:"opening,omitzero"`
	// Whether the requirement is met; absent if that is unknown.
	Met *bool `json:"met,omitzero"`
	// The code of the failure. The built-in rule for each list has the codes.
	Cause string `json:"cause,omitzero" text:"fixed"`
	// The subject of `cause`, such as the policy that denies; or why `met` is unknown.
	Detail string `json:"detail,omitzero" text:"name"`
	// Whether a plan changes a resource that `met` depends on.
	Planned bool `json:"planned"`
	// Whether only the revision that the plan registers, and does not deploy, needs it. Those that are met are not listed.
	Undeployed bool `json:"undeployed,omitzero"`
	// Sensitive is true when its name comes from a sensitive value, and SensitiveRole when its role's does.
	Sensitive, SensitiveRole bool `json:"-"`
}

// MissingSecurityGroupRule is a security group rule to add.
type MissingSecurityGroupRule struct {
	// `ingress` or `egress`.
	Direction string `json:"direction" text:"fixed"`
	// The group that needs it: its address, or else its id.
	Group string `json:"group" text:"name"`
	// That group's id, as an expression in the group's own module; absent for the default group of a new VPC, and where an `_exclusive` resource would remove the rule.
	Expression string `json:"expression,omitzero" text:"name"`
	// Whether the group's block has its rules inline. A standalone rule would then be removed by the next apply.
	Inline bool `json:"inline"`
	// `tcp` or `udp`.
	Protocol string `json:"protocol" text:"fixed"`
	// The id of the group to allow, as an expression in that module.
	Peer string `json:"peer,omitzero" text:"name"`
	// The CIDR blocks to allow, if no group can be referenced.
	Ranges []string `json:"ranges,omitzero" text:"name"`
}
