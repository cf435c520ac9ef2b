# A pull request that adds a service. Its plan succeeds, and no task can start.

provider "aws" {
  region = "us-east-1"
}

data "aws_caller_identity" "current" {}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
}

resource "aws_secretsmanager_secret" "payments" {
  name = "shop/payments"
}

resource "aws_secretsmanager_secret_version" "payments" {
  secret_id     = aws_secretsmanager_secret.payments.id
  secret_string = "canary-payments"
}

resource "aws_cloudwatch_log_group" "checkout" {
  name = "/ecs/checkout"
}

resource "aws_iam_role" "execution" {
  name = "checkout-execution"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy_attachment" "execution" {
  role       = aws_iam_role.execution.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy"
}

resource "aws_ecs_task_definition" "checkout" {
  family                   = "checkout"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = aws_iam_role.execution.arn
  container_definitions = jsonencode([{
    name       = "app"
    image      = "${data.aws_caller_identity.current.account_id}.dkr.ecr.us-east-1.amazonaws.com/checkout:1.0.0"
    enviroment = [{ name = "CURRENCY", value = "EUR" }]
    secrets    = [{ name = "PAYMENT_KEY", valueFrom = aws_secretsmanager_secret.payments.arn }]
    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.checkout.name
        awslogs-region        = "us-east-1"
        awslogs-stream-prefix = "app"
      }
    }
  }])
}

resource "aws_ecs_service" "checkout" {
  name                  = "checkout"
  cluster               = aws_ecs_cluster.shop.id
  task_definition       = aws_ecs_task_definition.checkout.arn
  desired_count         = 2
  launch_type           = "FARGATE"
  wait_for_steady_state = true

  network_configuration {
    subnets         = [aws_subnet.public.id]
    security_groups = [aws_security_group.checkout.id]
  }

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
}
