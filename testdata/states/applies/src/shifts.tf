resource "aws_ecs_task_definition" "shifts" {
  family                   = "shifts"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.shifts.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/shifts:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-shifts"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.shifts.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.shifts.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "shifts" {
  name            = "shifts"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.shifts.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.shifts.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  load_balancer {
    target_group_arn = aws_lb_target_group.shifts.arn
    container_name   = "app"
    container_port   = 8080

    advanced_configuration {
      alternate_target_group_arn = aws_lb_target_group.shifts--green.arn
      production_listener_rule   = aws_lb_listener_rule.shifts.arn
      role_arn                   = "arn:aws:iam::123456789012:role/ecs-elb"
    }
  }

  deployment_configuration {
    strategy = "BLUE_GREEN"
  }
}

resource "aws_lb_target_group" "shifts" {
  name        = "shifts"
  port        = 8080
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id
}

resource "aws_lb_target_group" "shifts--green" {
  name        = "shifts-green"
  port        = 8080
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id
}

resource "aws_lb_listener_rule" "shifts" {
  listener_arn = var.listener_arn
  priority     = 106

  action {
    type = "forward"

    forward {

      target_group {
        arn    = aws_lb_target_group.shifts.arn
        weight = 100
      }

      target_group {
        arn    = aws_lb_target_group.shifts--green.arn
        weight = 0
      }
    }
  }

  condition {

    host_header {
      values = ["shifts.example.com"]
    }
  }
}
