resource "aws_ecs_task_definition" "shift_ignored" {
  family                   = "shift-ignored"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.shift_ignored.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/shift-ignored:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-shift-ignored"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.shift_ignored.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.shift_ignored.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "shift_ignored" {
  name            = "shift-ignored"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.shift_ignored.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.shift_ignored.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  load_balancer {
    target_group_arn = aws_lb_target_group.shift_ignored.arn
    container_name   = "app"
    container_port   = 8080

    advanced_configuration {
      alternate_target_group_arn = aws_lb_target_group.shift_ignored--green.arn
      production_listener_rule   = aws_lb_listener_rule.shift_ignored.arn
      role_arn                   = "arn:aws:iam::123456789012:role/ecs-elb"
    }
  }

  deployment_configuration {
    strategy = "BLUE_GREEN"
  }
}

resource "aws_lb_target_group" "shift_ignored" {
  name        = "shift-ignored"
  port        = 8080
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id
}

resource "aws_lb_target_group" "shift_ignored--green" {
  name        = "shift-ignored-green"
  port        = 8080
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id
}

resource "aws_lb_listener_rule" "shift_ignored" {
  listener_arn = var.listener_arn
  priority     = 113

  action {
    type = "forward"

    forward {

      target_group {
        arn    = aws_lb_target_group.shift_ignored.arn
        weight = 100
      }

      target_group {
        arn    = aws_lb_target_group.shift_ignored--green.arn
        weight = 0
      }
    }
  }

  condition {

    host_header {
      values = ["shift_ignored.example.com"]
    }
  }

  lifecycle {
    ignore_changes = [action]
  }
}
