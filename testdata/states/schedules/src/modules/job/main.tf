variable "name" {}
variable "cluster" {}
variable "group" {}
variable "release" {}
variable "subnets" {}
variable "job" {}

locals {
  scheduler = try(var.job.scheduler, false)
  fargate   = try(var.job.fargate, false)
  input     = jsonencode({ containerOverrides = [{ name = "app", command = ["run", "--token", "canary-override"] }] })
  definition = (
    try(var.job.pinned, false) ? "arn:aws:ecs:us-east-1:123456789012:task-definition/${var.name}:1" :
    try(var.job.by_family, false) ? aws_ecs_task_definition.this.arn_without_revision : aws_ecs_task_definition.this.arn
  )
}

resource "aws_iam_role" "task" {
  name = var.name
  path = "/jobs/"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }]
  })
}

resource "aws_ecs_task_definition" "this" {
  requires_compatibilities = [local.fargate ? "FARGATE" : "EC2"]
  family                   = var.name
  network_mode             = local.fargate ? "awsvpc" : "bridge"
  cpu                      = 256
  memory                   = 512
  task_role_arn            = aws_iam_role.task.arn
  skip_destroy             = try(var.job.keep, false)
  container_definitions    = jsonencode([{ name = "app", image = "public.ecr.aws/shop/job:${var.release}", essential = true }])
}

resource "aws_iam_role" "runner" {
  name = "${var.name}-runner"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = try(var.job.principal, local.scheduler ? "scheduler.amazonaws.com" : "events.amazonaws.com") }
    }]
  })
}

data "aws_iam_policy_document" "runner" {
  statement {
    actions   = ["ecs:RunTask"]
    resources = ["${aws_ecs_task_definition.this.arn_without_revision}${try(var.job.suffix, ":*")}"]
    condition {
      test     = "ArnEquals"
      variable = "ecs:cluster"
      values   = [try(var.job.only_cluster, var.cluster)]
    }
  }

  dynamic "statement" {
    for_each = try(var.job.may_pass, true) ? [1] : []
    content {
      actions   = ["iam:PassRole"]
      resources = [aws_iam_role.task.arn]
      condition {
        test     = "StringLike"
        variable = "iam:PassedToService"
        values   = [try(var.job.passed_to, "ecs-tasks.amazonaws.com")]
      }
    }
  }
}

resource "aws_iam_role_policy" "runner" {
  name   = "run"
  role   = aws_iam_role.runner.id
  policy = data.aws_iam_policy_document.runner.json
}

resource "aws_cloudwatch_event_rule" "this" {
  count               = local.scheduler ? 0 : 1
  name                = var.name
  event_bus_name      = try(var.job.bus, null)
  schedule_expression = can(var.job.bus) ? null : "rate(1 day)"
  event_pattern       = can(var.job.bus) ? jsonencode({ source = ["shop"] }) : null
  state               = try(var.job.state, "ENABLED")
}

resource "aws_cloudwatch_event_target" "this" {
  count          = local.scheduler ? 0 : 1
  rule           = can(var.job.bus) ? aws_cloudwatch_event_rule.this[0].name : aws_cloudwatch_event_rule.this[0].id
  event_bus_name = try(var.job.bus, null)
  target_id      = "task"
  arn            = var.cluster
  role_arn       = aws_iam_role.runner.arn
  input          = local.input

  dynamic "ecs_target" {
    for_each = [{ task_definition_arn = local.definition, subnets = var.subnets }]
    content {
      task_definition_arn = lookup(ecs_target.value, "task_definition_arn", null)
      launch_type         = local.fargate ? "FARGATE" : "EC2"

      dynamic "network_configuration" {
        for_each = local.fargate ? [ecs_target.value] : []
        content {
          subnets = network_configuration.value.subnets
        }
      }
    }
  }
}

resource "aws_scheduler_schedule" "this" {
  count               = local.scheduler ? 1 : 0
  name                = var.name
  group_name          = var.group
  schedule_expression = "rate(1 hour)"

  flexible_time_window {
    mode = "OFF"
  }

  target {
    arn      = var.cluster
    role_arn = aws_iam_role.runner.arn
    input    = local.input

    ecs_parameters {
      task_definition_arn = local.definition
      launch_type         = "EC2"
    }
  }
}
