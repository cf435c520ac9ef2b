resource "aws_ecs_task_definition" "switched_off" {
  family                   = "switched-off"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.switched_off.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/switched-off:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-switched-off"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.switched_off.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.switched_off.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "switched_off" {
  name            = "switched-off"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.switched_off.arn
  desired_count   = 0
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.switched_off.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}
