# METADATA
# title: A production service has a single task
# description: With one task, every restart is an outage.
# custom:
#   level: warning
#   fix: Raise desired_count, or the Auto Scaling minimum, to 2.
package ecsaudit.rules.production_replicas

import data.ecsaudit.lib

finding contains {
	"message": $"{input.label} has a single task in the production cluster {input.cluster}.",
	"at": "desired_count",
	"at_most": lib.gate,
} if {
	input.cluster in {"shop", "production"}
	some service in lib.services
	service.desired_count == 1
	not service.daemon
}
