# Needs an image with terraform and ecsaudit, and AWS credentials.
ecs-gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH # Code Quality compares with this
  script:
    - terraform -chdir=infra init -input=false
    - terraform -chdir=infra plan -input=false -out=tfplan
    - ecsaudit scan infra/tfplan --format table --format gitlab=quality.json --format junit=junit.xml
  artifacts:
    when: always
    reports:
      codequality: quality.json
      junit: junit.xml
