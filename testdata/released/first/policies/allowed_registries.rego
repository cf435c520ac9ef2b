# METADATA
# title: An image comes from a registry that we do not trust
# description: Only our own ECR registry and AWS's public gallery are allowed.
# custom:
#   level: error
#   fix: Copy the image into our registry, and use it from there.
package ecsaudit.rules.allowed_registries

import data.ecsaudit.lib

allowed := {"123456789012.dkr.ecr.us-east-1.amazonaws.com", "public.ecr.aws"}

finding contains {
	"message": $"Container {container.name} of {input.label} pulls from {container.image.registry}.",
	"key": container.name,
	"at": "definition.container_definitions.image",
} if {
	some container in lib.containers
	container.image.registry
	not container.image.registry in allowed
}

skip contains $"the registry of container {container.name} is unknown" if {
	some container in lib.containers
	not container.image.registry
}
