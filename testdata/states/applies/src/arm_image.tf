resource "aws_ecs_task_definition" "arm_image" {
  family                   = "arm-image"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.arm_image.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/arm-image:1.5.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-arm-image"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.arm_image.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.arm_image.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "arm_image" {
  name            = "arm-image"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.arm_image.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.arm_image.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}
