resource "aws_ecs_task_definition" "new_first" {
  family                   = "new-first"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.new_first.arn
  container_definitions = jsonencode([{
    name      = "app"
    image     = "${var.registry}/new-first:1.4.0"
    essential = true
    portMappings = [{
      containerPort = 8080
    }]
    environment = [{
      name  = "SESSION_KEY"
      value = "canary-new-first"
    }]
    secrets = [{
      name      = "DATABASE_PASSWORD"
      valueFrom = aws_secretsmanager_secret.new_first.arn
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.new_first.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "new_first" {
  name            = "new-first"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.new_first.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = var.subnets
    security_groups = [aws_security_group.new_first.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  load_balancer {
    target_group_arn = aws_lb_target_group.new_first.arn
    container_name   = "app"
    container_port   = 8080
  }
}

resource "aws_lb_target_group" "new_first" {
  name        = "new-first-2"
  port        = 8081
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = var.vpc_id

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_lb_listener_rule" "new_first" {
  listener_arn = var.listener_arn
  priority     = 36139

  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.new_first.arn
  }

  condition {
    host_header {
      values = ["new-first-2.example.com"]
    }
  }
}
