variable "action" {}

resource "aws_secretsmanager_secret" "key" {
  name = "key"
}

resource "aws_secretsmanager_secret_version" "key" {
  secret_id     = aws_secretsmanager_secret.key.id
  secret_string = "canary"
}

resource "aws_ssm_parameter" "token" {
  name  = "/shop/token"
  type  = "String"
  value = "canary"
}

resource "aws_iam_role" "execution" {
  name               = "execution"
  assume_role_policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs-tasks.amazonaws.com" } }] })
}

resource "aws_iam_role_policy" "read" {
  name   = "read"
  role   = aws_iam_role.execution.name
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = var.action, Resource = aws_ssm_parameter.token.arn }] })
}

resource "aws_iam_policy" "key" {
  name   = "key"
  policy = jsonencode({ Statement = [{ Effect = "Allow", Action = "secretsmanager:GetSecretValue", Resource = aws_secretsmanager_secret.key.arn }] })
}

resource "aws_iam_role_policy_attachment" "key" {
  role       = aws_iam_role.execution.name
  policy_arn = aws_iam_policy.key.arn
}

resource "aws_ecs_task_definition" "web" {
  family             = "web"
  memory             = 512
  execution_role_arn = aws_iam_role.execution.arn
  container_definitions = jsonencode([{ name = "app", image = "nginx:1.27.0", secrets = [
    { name = "TOKEN", valueFrom = aws_ssm_parameter.token.arn },
    { name = "KEY", valueFrom = aws_secretsmanager_secret.key.arn },
  ] }])
}
