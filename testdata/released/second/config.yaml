version: 1

levels:
  circuit-breaker-off: warning
  rollback-unreported: "off"

ci_owns:
  - service: shop/mailer
    account: "123456789012"
    fields: [containers.*.environment.GIT_SHA]

waivers:
  - rule: mutable-image-tag
    service: "*"
    region: us-east-1
    input: "*"
    reason: Tags are pinned by the release job.
    owner: platform-team
    expires: 2999-06-30
