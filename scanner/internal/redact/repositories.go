package redact

import (
	"ecsaudit/internal/distinct"
	"ecsaudit/internal/image"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/link"
	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/internal/taskdef"
)

// ListPublicRepositories returns the private ECR repositories that the inputs manage or that their images name. One that
// a plan creates has no scope. omitted has the addresses of the resources whose repository is sensitive or unknown.
func (r *Redactor) ListPublicRepositories(inventory *link.Inventory) (repositories []image.Repository, omitted []string) {
	add := func(address string, repository image.Repository, sensitive bool) {
		if sensitive || repository.Name == "" || r.Mask(repository.Name) != repository.Name {
			omitted = append(omitted, address)
		} else {
			repositories = append(repositories, repository)
		}
	}
	for _, input := range inventory.Inputs {
		for _, resource := range resource.Repositories.List(input.Stack) {
			if resource.Values != nil {
				repository, _ := image.Parse(resource.Values.URL).ECR()
				repository.Name = resource.Values.Name
				add(resource.Address, repository, resource.Sensitive.Contains("repository_url"))
			}
		}
	}
	for _, definition := range inventory.Definitions {
		if len(definition.Declared.Contents().Images()) == 0 {
			omitted = append(omitted, definition.Address)
		}
		r.visitRepositories(definition, add)
	}
	for _, service := range inventory.Services {
		if service.Definition == nil {
			omitted = append(omitted, service.Address)
		}
	}
	return repositories, distinct.Sorted(omitted)
}

// visitRepositories calls visit for each image of definition that is, or may be, in a private ECR repository.
func (r *Redactor) visitRepositories(definition *link.Definition, visit func(address string, repository image.Repository, sensitive bool)) {
	for _, version := range []*link.Version{&definition.Declared, definition.Previous, definition.Refreshed} {
		if version == nil {
			continue
		}
		for container, text := range version.Contents().Images() {
			reference := image.Parse(text)
			repository, inECR := reference.ECR()
			_, isManaged := unknown.ParseRepositoryPlaceholder(reference.Name)
			if inECR || unknown.HasPlaceholder(reference.Name) && !isManaged {
				visit(definition.Address, repository, r.FamilySettings(version.Revision.Family).Covers(taskdef.FormatContainerPath(container, "image")))
			}
		}
	}
}
