# METADATA
# title: A setting of the service in AWS differs from the state
# description: |
#   Someone changed a setting outside the code, and the next apply changes it back. These settings are compared: the
#   count, the network, the public IP, ECS Exec, the circuit breaker, the deployment percentages, the capacity and the
#   platform version.
#
#   These are not reported: attributes in ignore_changes, the count of an autoscaled or DAEMON service, and what a plan
#   itself changes. It is a note when a deployment has just started, because an apply may still be running.
# custom:
#   level: warning
#   group: Services
#   applies_to: [running.service, declared.service]
#   needs: [service]
#   reads: [autoscaling, source]
#   optional: [history]
#   fix: >-
#     To keep what runs, copy the running values into the code, then apply. To go back to the declared values, only
#     apply.
#   example:
#     before: |-
#       # Someone set the count to 4 in the console
#       desired_count = 2
#     after: |-
#       desired_count = 4 # then apply
package ecsaudit.rules.service_drift

import data.ecsaudit.lib

_differences := [difference |
	some difference in input.differences.service
	not lib.ignores(difference.path)
	not _is_expected(difference.path)
]

_is_expected("desired_count") if not input.autoscaled == false

# A setting that the plan changes is not drift.
_is_expected(path) if path in input.plan.changed_settings

finding contains {
	"message": concat(" ", [
		$"Someone changed {lib.changed({"fields": _differences})} of {input.label} outside {input.tool}.",
		"The next apply will undo that change.",
	]),
	"at": _differences[0].path,
	"level": lib.drift_level("warning"),
	"at_most": lib.gate,
	"differences": _differences,
} if {
	count(_differences) > 0
}

skip contains input.unknown.autoscaling

skip contains reason if some reason in lib.unrecorded("")
