resource "aws_ecs_cluster" "this" {
  name = "web"
}

resource "aws_ecs_task_definition" "this" {
  family                   = "web"
  network_mode             = "awsvpc"
  requires_compatibilities = ["FARGATE"]
  cpu                      = 256
  memory                   = 512

  container_definitions = jsonencode([{
    name         = "web"
    image        = "123456789012.dkr.ecr.us-east-1.amazonaws.com/web:2.3.1"
    essential    = true
    portMappings = [{ containerPort = 8000 }]
  }])
}

resource "aws_lb_target_group" "this" {
  name        = "web-8000"
  port        = 8000
  protocol    = "HTTP"
  target_type = "ip"
  vpc_id      = "vpc-ec313ae9fd8d2bd82"
}

resource "aws_lb" "this" {
  name    = "entry"
  subnets = ["subnet-0b4f7c8523218b238", "subnet-0c13a471f05e92ed1"]
}

resource "aws_lb_listener" "this" {
  load_balancer_arn = aws_lb.this.arn
  port              = 80
  protocol          = "HTTP"
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.this.arn
  }
}

resource "aws_ecs_service" "this" {
  name            = "web"
  cluster         = aws_ecs_cluster.this.id
  task_definition = aws_ecs_task_definition.this.arn
  desired_count   = 2
  launch_type     = "FARGATE"

  network_configuration {
    subnets         = ["subnet-0b4f7c8523218b238", "subnet-0c13a471f05e92ed1"]
    security_groups = ["sg-e133dd7b283e3e8d5"]
  }
  load_balancer {
    target_group_arn = aws_lb_target_group.this.arn
    container_name   = "web"
    container_port   = 8000
  }
}
