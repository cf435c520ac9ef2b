version: 1

inputs: # used when the command line names none
  - path: terraform.tfstate
    source: .

accounts: # a role for each account other than the credentials' own
  - role_arn: arn:aws:iam::222222222222:role/ecsaudit
    external_id: audit

regions: [us-east-1, eu-west-1] # where --sweep looks

packs: [security]

policies: [policies] # directories of your own rules

levels: # error, warning, note or off
  circuit-breaker-off: warning
  untagged-resource: "off"

ci_owns:
  - resource: aws_ecs_service.mailer
    fields: [containers.*.environment.GIT_SHA]

tags:
  floating: [build-*-latest]
  fixed: [release-*]

waivers:
  - rule: target-group-missing
    resource: module.api["search"].*
    reason: Search is being retired.
    expires: 2999-06-30
