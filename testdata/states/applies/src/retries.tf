resource "aws_ecs_task_definition" "retries" {
  family                   = "retries"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.retries.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/retries:1.5.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-retries"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.retries.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.retries.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
  skip_destroy = true
}

resource "aws_ecs_service" "retries" {
  name            = "retries"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.retries.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.retries.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}
