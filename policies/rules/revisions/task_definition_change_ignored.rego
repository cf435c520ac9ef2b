# METADATA
# title: A change to the task definition does not reach the service
# description: |
#   The apply succeeds, but the tasks do not get the change. This happens in three ways. The plan registers a different
#   definition, but does not update the service. An earlier apply did that, and the service still runs an older
#   revision. Or you edited the containers in the HCL, but the definition ignores container_definitions.
#
#   It is a note with the CODE_DEPLOY and EXTERNAL controllers, and when the new definition equals the running one. If
#   ci_owns in .ecsaudit.yaml lists the service, it is a note in a plan, because the next release from CI includes the
#   change. In a state it is then a warning, or a note if only fields that CI owns differ.
#
#   An edit that ignore_changes hides is a warning if it changes only images. It is not reported when the definition
#   also sets track_latest, because the state then has the containers from CI. With track_latest alone, Terraform
#   registers its own image again after each deployment from CI. That is a note at most.
# custom:
#   level: error
#   group: Revisions
#   applies_to: [standard, declared.service]
#   uses: [source]
#   reads: [running_definition, declared_definition, service]
#   optional:
#     [images, repositories, startup,
#     roles, secrets, log_groups, permissions, platforms, service_place, launch, network, load_balancers]
#   fix: >-
#     Deploy the declared revision. To let each apply do that, remove task_definition from the service's
#     ignore_changes.
#   fixes:
#     planned: >-
#       Check that the code has the image that you want. After the apply, deploy the new revision. To let the apply do
#       that, remove task_definition from the service's ignore_changes.
#     image: >-
#       The images differ, so a deployment of the declared revision could undo a release. Put the image that you want
#       in the code, and apply. Then deploy the new revision.
#     controller: >-
#       After the apply, deploy the declared revision with CodeDeploy or your external controller. Use the image that
#       you want to run.
#     reference: Set the service's task_definition to the arn of the task definition resource, then plan again.
#     hidden: >-
#       Remove container_definitions from ignore_changes, then apply. If the service ignores task_definition, also
#       deploy the new revision.
#   example:
#     before: |-
#       lifecycle {
#         ignore_changes = [task_definition]
#       }
#     after: |-
#       lifecycle {
#         ignore_changes = []
#       }
#       # Or keep it, and deploy after each apply:
#       # aws ecs update-service --cluster shop --service web --task-definition web
package ecsaudit.rules.task_definition_change_ignored

import data.ecsaudit.ignored_change.hcl_edit
import data.ecsaudit.ignored_change.planned
import data.ecsaudit.ignored_change.registered

finding contains planned.case_finding

finding contains registered.case_finding

finding contains hcl_edit.case_finding

skip contains reason if {
	some reasons in [planned.skip_reasons, registered.skip_reasons, hcl_edit.skip_reasons]
	some reason in reasons
}
