resource "aws_ecs_task_definition" "unrouted" {
  family                   = "unrouted"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.unrouted.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/unrouted:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-unrouted"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.unrouted.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.unrouted.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "unrouted" {
  name            = "unrouted"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.unrouted.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.unrouted.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  load_balancer {
    target_group_arn = aws_lb_target_group.unrouted.arn
    container_name   = "app"
    container_port   = 8080
  }
}

resource "aws_lb_target_group" "unrouted" {
  name        = "unrouted"
  port        = 8080
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id
}
