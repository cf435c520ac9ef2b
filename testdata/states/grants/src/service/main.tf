variable "name" {}
variable "role" {}
variable "container" {}
variable "fargate" { default = false }

resource "aws_ecs_task_definition" "this" {
  family                   = var.name
  requires_compatibilities = [var.fargate ? "FARGATE" : "EC2"]
  network_mode             = var.fargate ? "awsvpc" : "bridge"
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = var.role
  container_definitions    = jsonencode([merge({ name = "app", image = "public.ecr.aws/docker/library/nginx:1.27.0" }, var.container)])
}

resource "aws_ecs_service" "this" {
  name            = var.name
  task_definition = aws_ecs_task_definition.this.arn
  desired_count   = 1
  launch_type     = var.fargate ? "FARGATE" : "EC2"

  dynamic "network_configuration" {
    for_each = var.fargate ? [1] : []
    content {
      subnets = ["subnet-0123456789abcdef0"]
    }
  }
}
