# One service for each way to write a grant. A name that begins with "no_" cannot start; every other one can.

provider "aws" {
  region = "us-east-1"
}

locals {
  reads = { for name, from in {
    secret    = aws_secretsmanager_secret.plain.arn
    version   = "${aws_secretsmanager_secret_version.plain.arn}:password::"
    one_colon = "${aws_secretsmanager_secret.plain.arn}:password"
    by_name   = aws_secretsmanager_secret.named.name
    reference = "/aws/reference/secretsmanager/${aws_secretsmanager_secret.named.name}"
    aliased   = aws_secretsmanager_secret.aliased.arn
    locked    = aws_secretsmanager_secret.locked.arn
    guarded   = aws_secretsmanager_secret.guarded.arn
    parameter = aws_ssm_parameter.secure.arn
    labelled  = "${aws_ssm_parameter.plain.name}:live"
    database  = "${aws_db_instance.main.master_user_secret[0].secret_arn}:password::"
  } : name => { secrets = [{ name = "TOKEN", valueFrom = from }] } }
  logs = { logConfiguration = {
    logDriver = "awslogs"
    options   = { awslogs-group = aws_cloudwatch_log_group.app.name, awslogs-region = "us-east-1", awslogs-stream-prefix = "app" }
  } }
  image = { image = "${aws_ecr_repository.app.repository_url}:1.0.0" }
  file  = { environmentFiles = [{ type = "s3", value = "${aws_s3_bucket.settings.arn}/app.env" }] }

  read    = { Action = "secretsmanager:GetSecretValue", Resource = "*" }
  decrypt = { Action = "kms:Decrypt", Resource = aws_kms_key.open.arn }
  pull    = { Action = ["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], Resource = aws_ecr_repository.app.arn }
  token   = { Action = "ecr:GetAuthorizationToken", Resource = "*" }
  via     = { for service in ["secretsmanager", "s3"] : service => { StringEquals = { "kms:ViaService" = "${service}.us-east-1.amazonaws.com" } } }

  # These get an inline policy with their statements.
  inline = {
    name_prefix       = { container = local.reads.secret, statements = [{ Action = "secretsmanager:Get*", Resource = aws_secretsmanager_secret.plain.id }] }
    no_name_prefix    = { container = local.reads.secret, statements = [{ Action = "secretsmanager:Get*", Resource = aws_secretsmanager_secret.named.id }] }
    version           = { container = local.reads.version, statements = [local.read] }
    no_colons         = { container = local.reads.one_colon, statements = [local.read] }
    no_secret_by_name = { container = local.reads.by_name, statements = [local.read] }
    reference         = { container = local.reads.reference, statements = [local.read, { Action = "ssm:GetParameters", Resource = "*" }] }
    no_reference      = { container = local.reads.reference, statements = [local.read] }
    not_action        = { container = local.reads.secret, statements = [{ NotAction = "iam:*", Resource = "*" }] }
    no_not_resource   = { container = local.reads.secret, statements = [{ Action = "*", NotResource = "arn:aws:secretsmanager:*" }] }
    no_queue_only     = { container = local.reads.secret, statements = [{ Action = "*", Resource = aws_sqs_queue.jobs.arn }] }
    alias             = { container = local.reads.aliased, statements = [local.read, merge(local.decrypt, { Condition = local.via.secretsmanager })] }
    no_via_service    = { container = local.reads.aliased, statements = [local.read, merge(local.decrypt, { Condition = local.via.s3 })] }
    no_key_policy     = { container = local.reads.locked, statements = [local.read, { Action = "kms:*", Resource = "*" }] }
    no_secret_policy  = { container = local.reads.guarded, statements = [local.read] }
    parameter         = { container = local.reads.parameter, statements = [{ Action = "ssm:*", Resource = aws_ssm_parameter.secure.arn }, local.decrypt] }
    no_parameter_key  = { container = local.reads.parameter, statements = [{ Action = "ssm:*", Resource = aws_ssm_parameter.secure.arn }] }
    label             = { container = local.reads.labelled, statements = [{ Action = "ssm:GetParameters", Resource = "arn:aws:ssm:*:*:parameter/shop/*" }] }
    database          = { container = local.reads.database, statements = [merge(local.read, { Resource = aws_db_instance.main.master_user_secret[0].secret_arn })] }
    no_database       = { container = local.reads.database, statements = [local.token] }
    file              = { container = local.file, statements = [{ Action = "s3:GetObject", Resource = "${aws_s3_bucket.settings.arn}/*" }] }
    no_file           = { container = local.file, statements = [{ Action = "s3:GetObject", Resource = aws_s3_bucket.settings.arn }] }
    streams           = { container = local.logs, fargate = true, statements = [{ Action = "logs:*", Resource = "${aws_cloudwatch_log_group.app.arn}:*" }] }
    no_streams        = { container = local.logs, fargate = true, statements = [{ Action = "logs:*", Resource = aws_cloudwatch_log_group.app.arn }] }
    instance_logs     = { container = local.logs, statements = [local.token] }
    repository        = { container = local.image, fargate = true, statements = [local.token, local.pull] }
    no_token          = { container = local.image, fargate = true, statements = [local.pull] }
  }

  # These get their policies in policies.tf.
  attached = [
    "own_block", "own_arns", "shared_attachment", "exclusive", "no_exclusive", "heredoc", "template", "merged", "no_override", "bounded", "no_boundary",
  ]
}

resource "aws_iam_role" "role" {
  for_each             = toset(concat(keys(local.inline), local.attached))
  name_prefix          = each.key
  path                 = "/shop/"
  assume_role_policy   = data.aws_iam_policy_document.trust.json
  permissions_boundary = lookup({ bounded = aws_iam_policy.read.arn, no_boundary = aws_iam_policy.queue.arn }, each.key, null)
  managed_policy_arns  = each.key == "own_arns" ? [aws_iam_policy.read.arn] : null

  dynamic "inline_policy" {
    for_each = each.key == "own_block" ? [1] : []
    content {
      name   = "read"
      policy = data.aws_iam_policy_document.read.json
    }
  }
}

resource "aws_iam_role_policy" "inline" {
  for_each = local.inline
  role     = aws_iam_role.role[each.key].id
  policy   = jsonencode({ Version = "2012-10-17", Statement = [for statement in each.value.statements : merge({ Effect = "Allow" }, statement)] })
}

# depends_on defers every data source in the module.
module "deferred" {
  source     = "./deferred"
  for_each   = { deferred = "ssm:GetParameters", no_deferred = "ssm:GetParameter" }
  name       = each.key
  action     = each.value
  depends_on = [aws_ssm_parameter.plain]
}

module "service" {
  source    = "./service"
  for_each  = aws_iam_role.role
  name      = each.key
  role      = each.value.arn
  container = try(local.inline[each.key].container, local.reads.secret)
  fargate   = try(local.inline[each.key].fargate, false)
}
