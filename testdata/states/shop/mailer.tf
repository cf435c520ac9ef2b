resource "aws_ecs_task_definition" "mailer" {
  family                   = "mailer"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 1024
  skip_destroy             = true

  container_definitions = jsonencode([
    {
      name  = "app"
      image = "${local.registry}/mailer:5.0.2"
    },
    {
      name      = "logs"
      image     = "${local.registry}/fluent-bit:stable"
      essential = false
    },
  ])
}

resource "aws_ecs_service" "mailer" {
  name            = "mailer"
  cluster         = aws_ecs_cluster.shop.id
  task_definition = aws_ecs_task_definition.mailer.arn
  desired_count   = 1
  launch_type     = "FARGATE"

  network_configuration {
    subnets = var.subnets
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  lifecycle {
    ignore_changes = [task_definition]
  }
}
