data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["ecs-tasks.amazonaws.com"]
    }
    condition {
      test     = "ArnLike"
      variable = "aws:SourceArn"
      values   = ["arn:aws:ecs:us-east-1:*:*"]
    }
  }
}

data "aws_iam_policy_document" "read" {
  dynamic "statement" {
    for_each = { Read = aws_secretsmanager_secret.plain.arn }
    content {
      sid       = statement.key
      actions   = ["secretsmanager:GetSecretValue"]
      resources = [statement.value]
    }
  }
}

data "aws_iam_policy_document" "queue" {
  statement {
    sid       = "Read"
    actions   = ["sqs:*"]
    resources = [aws_sqs_queue.jobs.arn]
  }
}

data "aws_iam_policy_document" "merged" {
  source_policy_documents = [data.aws_iam_policy_document.read.json]
}

data "aws_iam_policy_document" "overridden" {
  source_policy_documents   = [data.aws_iam_policy_document.read.json]
  override_policy_documents = [data.aws_iam_policy_document.queue.json]
}

resource "aws_iam_policy" "read" {
  name_prefix = "read"
  policy      = data.aws_iam_policy_document.read.json
}

resource "aws_iam_policy" "queue" {
  policy = data.aws_iam_policy_document.queue.json
}

resource "aws_iam_policy_attachment" "shared" {
  name       = "shared"
  roles      = [for name in ["shared_attachment", "no_exclusive", "bounded", "no_boundary"] : aws_iam_role.role[name].name]
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_role_policy_attachments_exclusive" "only" {
  for_each    = { exclusive = aws_iam_policy.read, no_exclusive = aws_iam_policy.queue }
  role_name   = aws_iam_role.role[each.key].name
  policy_arns = [each.value.arn]
}

resource "aws_iam_role_policy" "written" {
  for_each = {
    merged      = data.aws_iam_policy_document.merged.json
    no_override = data.aws_iam_policy_document.overridden.json
    template    = templatefile("${path.module}/read.json.tftpl", { secrets = [aws_secretsmanager_secret.plain.arn] })
    heredoc     = <<-JSON
      {"Statement": {"Effect": "Allow", "Action": "secretsmanager:GetSecretValue", "Resource": "${aws_secretsmanager_secret.plain.arn}"}}
    JSON
  }
  name   = "read"
  role   = aws_iam_role.role[each.key].name
  policy = each.value
}
