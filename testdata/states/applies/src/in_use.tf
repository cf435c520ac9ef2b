resource "aws_ecs_task_definition" "in_use" {
  family                   = "in-use"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.in_use.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/in-use:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-in-use"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.in_use.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.in_use.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "in_use" {
  name            = "in-use"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.in_use.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.in_use.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  load_balancer {
    target_group_arn = aws_lb_target_group.in_use.arn
    container_name   = "app"
    container_port   = 8080
  }
}

resource "aws_lb_target_group" "in_use" {
  name        = "in-use"
  port        = 8081
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id
}

resource "aws_lb_listener_rule" "in_use" {
  listener_arn = var.listener_arn
  priority     = 19801

  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.in_use.arn
  }

  condition {
    host_header {
      values = ["in-use.example.com"]
    }
  }
}
