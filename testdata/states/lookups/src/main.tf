provider "aws" {
  region = "us-east-1"
}

resource "aws_ecs_cluster" "main" {
  name = "lookups"
}

# With depends_on, Terraform reads these only during the apply.
data "aws_partition" "current" {
  depends_on = [aws_ecs_cluster.main]
}

data "aws_service_principal" "tasks" {
  service_name = "ecs-tasks"
  depends_on   = [aws_ecs_cluster.main]
}

data "aws_iam_policy" "execution" {
  name       = "AmazonECSTaskExecutionRolePolicy"
  depends_on = [aws_ecs_cluster.main]
}

resource "aws_kms_key" "main" {}

resource "aws_kms_alias" "main" {
  name          = "alias/main"
  target_key_id = aws_kms_key.main.key_id
}

resource "aws_ssm_parameter" "token" {
  name   = "/shop/token"
  type   = "SecureString"
  key_id = aws_kms_alias.main.arn
  value  = "canary"
}

resource "aws_iam_role" "task" {
  name               = "task"
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = data.aws_service_principal.tasks.name } }] })
}

resource "aws_iam_role" "execution" {
  name               = "execution"
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.${data.aws_partition.current.dns_suffix}" } }] })
}

resource "aws_iam_role_policy_attachment" "execution" {
  role       = aws_iam_role.execution.id
  policy_arn = data.aws_iam_policy.execution.arn
}

resource "aws_iam_role_policy" "read" {
  role = aws_iam_role.execution.id
  policy = jsonencode({ Statement = [
    { Effect = "Allow", Action = "ssm:GetParameters", Resource = aws_ssm_parameter.token.arn },
    { Effect = "Allow", Action = "kms:Decrypt", Resource = aws_kms_alias.main.target_key_arn },
  ] })
}

resource "aws_ecs_task_definition" "web" {
  family                = "web"
  memory                = 512
  execution_role_arn    = aws_iam_role.execution.arn
  task_role_arn         = aws_iam_role.task.arn
  container_definitions = jsonencode([{ name = "app", image = "nginx:1.27.0", secrets = [{ name = "TOKEN", valueFrom = aws_ssm_parameter.token.arn }] }])
}
