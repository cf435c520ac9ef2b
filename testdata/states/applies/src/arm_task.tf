resource "aws_ecs_task_definition" "arm_task" {
  family                   = "arm-task"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.arm_task.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/arm-task:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-arm-task"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.arm_task.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.arm_task.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])

  runtime_platform {
    cpu_architecture        = "ARM64"
    operating_system_family = "LINUX"
  }
}

resource "aws_ecs_service" "arm_task" {
  name            = "arm-task"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.arm_task.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.arm_task.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}
