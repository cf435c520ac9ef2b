variable "name" {}
variable "case" {}

resource "aws_ecs_task_definition" "this" {
  family                   = var.name
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512
  execution_role_arn       = "arn:aws:iam::123456789012:role/tasks"
  container_definitions    = jsonencode([{ name = "app", image = var.case.image, portMappings = [{ containerPort = 8080 }] }])
}

resource "aws_ecs_service" "this" {
  name             = var.name
  cluster          = "main"
  task_definition  = aws_ecs_task_definition.this.arn
  launch_type      = "FARGATE"
  platform_version = var.case.platform
  desired_count    = 1

  network_configuration {
    subnets         = var.case.subnets
    security_groups = var.case.groups
  }

  dynamic "load_balancer" {
    for_each = var.case.targets
    content {
      target_group_arn = load_balancer.value
      container_name   = "app"
      container_port   = 8080
    }
  }
}
