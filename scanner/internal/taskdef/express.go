package taskdef

import "slices"

// ExpressContainer is the name that ECS gives the primary container of an Express service.
const ExpressContainer = "Main"

// expressFields are copied unchanged from an Express service to its revisions. ECS generates or extends all other fields.
var expressFields = Settings{
	"cpu", "memory", "executionRoleArn", "taskRoleArn",
	FormatContainerPath(ExpressContainer, "image"), FormatContainerPath(ExpressContainer, "command"), FormatContainerPath(ExpressContainer, "environment"),
	FormatContainerPath(ExpressContainer, "secrets"), FormatContainerPath(ExpressContainer, "repositoryCredentials"),
}

// AsExpress marks c as derived from the arguments of an Express service, and returns c.
func (c *Contents) AsExpress() *Contents {
	c.express = true
	return c
}

// isGeneratedByECS reports whether path cannot be compared, because ECS generates it and only one of a and b is a registered revision.
func isGeneratedByECS(a, b *Contents, path string) bool {
	return a.express != b.express && !expressFields.Covers(path)
}

// lacksExpressContainer reports whether an Express service is compared with a revision that has no ExpressContainer.
func lacksExpressContainer(a, b *Contents) bool {
	return a.express != b.express && slices.ContainsFunc([]*Contents{a, b}, func(c *Contents) bool {
		_, found := c.Images()[ExpressContainer]
		return !found && len(c.task.ContainerDefinitions) > 0
	})
}
