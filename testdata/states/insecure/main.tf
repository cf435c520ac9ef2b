# Breaks every rule of the security pack.

provider "aws" {
  region = "us-east-1"
}

resource "aws_ecs_cluster" "open" {
  name = "open"

  setting {
    name  = "containerInsights"
    value = "disabled"
  }

  configuration {
    execute_command_configuration {
      logging = "NONE"
    }
  }
}

resource "aws_ecs_capacity_provider" "spot" {
  name = "spot"

  auto_scaling_group_provider {
    auto_scaling_group_arn         = "arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:1:autoScalingGroupName/spot"
    managed_termination_protection = "DISABLED"
  }
}

resource "aws_ecs_task_definition" "agent" {
  family             = "agent"
  network_mode       = "host"
  pid_mode           = "host"
  memory             = 512
  task_role_arn      = "arn:aws:iam::123456789012:role/agent"
  execution_role_arn = "arn:aws:iam::123456789012:role/agent"

  container_definitions = jsonencode([{
    name       = "agent"
    image      = "123456789012.dkr.ecr.us-east-1.amazonaws.com/agent:2.0.1"
    privileged = true
    user       = "root"
    environment = [
      { name = "DB_PASSWORD", value = "canary-hunter2" },
      { name = "TOKEN_TTL", value = "300" },
    ]
  }])

  volume {
    name = "shared"

    efs_volume_configuration {
      file_system_id = "fs-0123456789abcdef0"
    }
  }
}

resource "aws_ecs_task_definition" "site" {
  family                   = "site"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  tags                     = { team = "shop" }

  container_definitions = jsonencode([{
    name                   = "app"
    image                  = "123456789012.dkr.ecr.us-east-1.amazonaws.com/site:1.0.0"
    user                   = "1000"
    readonlyRootFilesystem = true
    logConfiguration       = { logDriver = "awslogs", options = { awslogs-group = "site", awslogs-stream-prefix = "canary-prefix", mode = "blocking" } }
  }])
}

resource "aws_ecs_service" "site" {
  name             = "site"
  cluster          = aws_ecs_cluster.open.id
  task_definition  = aws_ecs_task_definition.site.arn
  desired_count    = 1
  launch_type      = "FARGATE"
  platform_version = "1.3.0"

  network_configuration {
    subnets          = var.subnets
    assign_public_ip = true
  }
}

variable "subnets" {}
