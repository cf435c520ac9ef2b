package link

import (
	"slices"
	"strings"

	"ecsaudit/scanner/internal/resource"
	"ecsaudit/scanner/model"
)

// After is Expressions.After with the attribute names of b.Mapping. b.Source must not be nil.
func (b *Block) After(attributes ...string) resource.Attributes {
	if b.Mapping == nil {
		return b.Source.After(attributes...)
	}
	var topLevelName []string
	for _, attribute := range attributes {
		if name, _, _ := strings.Cut(b.Mapping.Path(attribute), "."); name != "" && !slices.Contains(topLevelName, name) {
			topLevelName = append(topLevelName, name)
		}
	}
	if len(topLevelName) == 0 {
		return resource.Attributes{JSON: b.Mapping.Extract(nil, attributes)}
	}
	return resource.Attributes{JSON: b.Mapping.Extract(b.Source.After(topLevelName...).JSON, attributes)}
}

// isOmitted reports whether the source code shows that the attribute at path is not configured.
func (b *Block) isOmitted(path string) bool {
	attribute, nestedPath, _ := strings.Cut(path, ".")
	if b.Mapping == nil || !b.Mapping.ComputesOmitted || b.Source == nil || b.Mapping.Path(attribute) == "" {
		return false
	}
	sourcePath := strings.TrimSuffix(b.Mapping.Path(attribute)+"."+nestedPath, ".")
	topLevelName, _, _ := strings.Cut(sourcePath, ".")
	return resource.GetJSONPath(b.Source.ConfiguredAttributes(topLevelName).JSON, sourcePath) == nil
}

// resolveOmittedAttributes removes from Unknown the paths of a new resource that are unknown only because they are not configured.
func (b *Block) resolveOmittedAttributes() {
	if b.Action.Creates() && b.Mapping != nil {
		b.Unknown = slices.DeleteFunc(b.Unknown, func(path string) bool {
			attribute, _, _ := strings.Cut(path, ".")
			return !slices.Contains([]string{"id", "arn", "name", "family", "container_definitions"}, attribute) && b.isOmitted(path)
		})
	}
}

// comparedSettings are the settings of a service that are compared with the running ones.
var comparedSettings = []string{
	"desired_count", "enable_execute_command", "launch_type", "platform_version", "capacity_provider_strategy",
	"network_configuration.subnets", "network_configuration.security_groups", "network_configuration.assign_public_ip",
	"deployment_circuit_breaker.enable", "deployment_circuit_breaker.rollback", "deployment_minimum_healthy_percent", "deployment_maximum_percent",
}

// findDefaultedSettings lists the settings that an apply does not revert.
func (s *Service) findDefaultedSettings() {
	for _, path := range comparedSettings {
		if s.isOmitted(path) {
			s.DefaultedSettings = append(s.DefaultedSettings, path)
		}
	}
	if s.IsExpress() { // ECS adds its own security group, and assigns public IPs in public subnets
		s.DefaultedSettings = append(s.DefaultedSettings, "network_configuration.security_groups", "network_configuration.assign_public_ip")
	}
}

// resolveServiceDeclaration is resolveDeclaration for a service, which may have an inline definition.
func (l *linker) resolveServiceDeclaration(c definitionConsumer) Declaration {
	inline := l.inline[c.Original]
	if inline == nil {
		return l.resolveDeclaration(c)
	}
	inline.Declared.Revision.Scope = c.scope
	return Declaration{From: model.FromDefinition}.selectDefinition([]*Definition{inline})
}

// IsExpress reports whether s is an Express service.
func (s *Service) IsExpress() bool { return s.Kind().Variant == model.VariantExpress }

// HasInline reports whether s has an inline task definition.
func (s *Service) HasInline() bool { return s.Definition != nil && s.Definition.IsInline() }
