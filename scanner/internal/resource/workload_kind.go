package resource

// WorkloadKind describes a resource type that runs a task definition. Its instances are decoded as a Service, so that later stages use one set of
// attribute names.
type WorkloadKind struct {
	// Document and Variant are the values of model.Document's Kind and Variant.
	Document, Variant string
	// Mapping is nil for aws_ecs_service. If it maps "id", that is the ARN of an ECS service, which is then read from AWS.
	Mapping *AttributeMapping
	// Inline is set if the resource can contain its task definition. It translates the resource to that definition.
	Inline *AttributeMapping
	// StartedBy is set for a scheduled task: it is model.ByRule or model.ByScheduler.
	StartedBy string
	// TaskSets is true when aws_ecs_task_set resources can belong to it.
	TaskSets bool
}

// Path returns the source path of an attribute of Service, or "". For a nil kind it returns attribute.
func (k *WorkloadKind) Path(attribute string) string { return k.getMapping().Path(attribute) }

// Argument returns Path without indexes, as the argument is named in HCL.
func (k *WorkloadKind) Argument(attribute string) string { return k.getMapping().Argument(attribute) }

func (k *WorkloadKind) getMapping() *AttributeMapping {
	if k == nil {
		return nil
	}
	return k.Mapping
}

func (k *WorkloadKind) decode(instance *Instance) (func(*Stack), error) {
	switch {
	case k.Mapping == nil:
		return Services.decode(instance)
	case !k.Mapping.hasRequiredPath(instance.After) && !k.Mapping.hasRequiredPath(instance.Before):
		return nil, nil
	case k.Inline != nil && instance.After != nil && k.Inline.hasRequiredPath(instance.After):
		return k.decodeWithDefinition(instance)
	}
	return Services.decode(k.Mapping.translate(instance))
}
