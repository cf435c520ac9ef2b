resource "aws_ecs_cluster" "main" {
  name = "main"
}

resource "aws_cloudwatch_log_group" "apps" {
  name = "/ecs/apps"
}

resource "aws_ecs_task_definition" "report" {
  family                   = "report"
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = 256
  memory                   = 4096

  container_definitions = jsonencode([{
    name         = "app"
    image        = "public.ecr.aws/docker/library/busybox:1.37.0"
    portMappings = [{ containerPort = 8080, hostPort = 80 }]
    dependsOn    = [{ containerName = "proxy", condition = "START" }]
  }])
}

resource "aws_ecs_task_definition" "web" {
  family = "web"
  memory = 512

  container_definitions = jsonencode([{
    name       = "app"
    image      = "public.ecr.aws/docker/library/nginx:1.27.3"
    enviroment = [{ name = "TOKEN", value = "canary-token" }]
    portMappings = [{
      name          = "http"
      containerPort = 80
    }]
    logConfiguration = {
      logDriver = "awslogs"
      options   = { awslogs-group = aws_cloudwatch_log_group.apps.id, awslogs-region = "us-east-1" }
    }
  }])
}

resource "aws_ecs_service" "web" {
  name                       = "web"
  cluster                    = aws_ecs_cluster.main.id
  task_definition            = aws_ecs_task_definition.web.arn
  launch_type                = "EC2"
  desired_count              = 1
  deployment_maximum_percent = 150
  enable_execute_command     = true

  service_connect_configuration {
    enabled   = true
    namespace = "shop"

    service {
      port_name = "grpc"
    }
  }
}
