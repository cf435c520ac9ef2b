resource "aws_secretsmanager_secret" "plain" {
  name_prefix = "shop/plain"
}

resource "aws_secretsmanager_secret" "named" {
  name = "shop/named"
}

resource "aws_secretsmanager_secret" "aliased" {
  name       = "shop/aliased"
  kms_key_id = aws_kms_alias.open.name
}

resource "aws_secretsmanager_secret" "locked" {
  name       = "shop/locked"
  kms_key_id = aws_kms_key.locked.key_id
}

resource "aws_secretsmanager_secret" "guarded" {
  name = "shop/guarded"
}

resource "aws_secretsmanager_secret_policy" "guarded" {
  secret_arn = aws_secretsmanager_secret.guarded.arn
  policy     = jsonencode({ Statement = [{ Effect = "Deny", Principal = "*", Action = "secretsmanager:GetSecretValue", Resource = "*" }] })
}

resource "aws_secretsmanager_secret_version" "plain" {
  secret_id     = aws_secretsmanager_secret.plain.id
  secret_string = "canary-plain"
}

resource "aws_secretsmanager_secret_version" "other" {
  for_each = {
    named   = aws_secretsmanager_secret.named.name
    aliased = aws_secretsmanager_secret.aliased.arn
    locked  = aws_secretsmanager_secret.locked.id
    guarded = aws_secretsmanager_secret.guarded.id
  }
  secret_id     = each.value
  secret_string = "canary-${each.key}"
}

resource "aws_ssm_parameter" "plain" {
  name  = "/shop/plain"
  type  = "SecureString"
  value = "canary-plain"
}

resource "aws_ssm_parameter" "secure" {
  name   = "/shop/secure"
  type   = "SecureString"
  key_id = aws_kms_key.open.arn
  value  = "canary-secure"
}

resource "aws_kms_key" "open" {}

resource "aws_kms_alias" "open" {
  name          = "alias/shop"
  target_key_id = aws_kms_key.open.id
}

resource "aws_kms_key" "locked" {
  policy = jsonencode({ Statement = [{ Effect = "Allow", Principal = { AWS = "arn:aws:iam::123456789012:role/admin" }, Action = "kms:*", Resource = "*" }] })
}

resource "aws_db_instance" "main" {
  engine                      = "postgres"
  instance_class              = "db.t4g.micro"
  username                    = "shop"
  manage_master_user_password = true
}

resource "aws_cloudwatch_log_group" "app" {
  name_prefix = "/ecs/app"
}

resource "aws_ecr_repository" "app" {
  name = "app"
}

resource "aws_s3_bucket" "settings" {
  bucket_prefix = "settings"
}

resource "aws_sqs_queue" "jobs" {}
