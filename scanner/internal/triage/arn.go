package triage

import (
	"strings"

	"ecsaudit/scanner/model"
)

// formatPublicARN returns the target's ARN, or "" unless the resource exists and no name in its ARN is redacted.
func formatPublicARN(evaluated *Evaluated) string {
	auditTarget := evaluated.Target
	name, _, _ := strings.Cut(evaluated.Label, " (")
	if !auditTarget.Exists || !auditTarget.Scope.IsKnown() || name == "" || name != auditTarget.Name || evaluated.Cluster != auditTarget.Cluster {
		return ""
	}
	switch {
	case auditTarget.Kind == model.KindScheduledTask || auditTarget.Kind == model.KindTaskDefinition || auditTarget.Kind == model.KindTargetGroup:
		return "" // their ARNs hold more than these names
	case auditTarget.Block == nil:
		return auditTarget.Resource
	case auditTarget.Kind == model.KindCluster || auditTarget.Kind == model.KindCapacityProvider:
		return auditTarget.Scope.FormatECSARN(strings.ReplaceAll(auditTarget.Kind, "_", "-") + "/" + name)
	case auditTarget.Cluster == "":
		return ""
	}
	return auditTarget.Scope.FormatECSARN("service/" + auditTarget.Cluster + "/" + name)
}
