provider "aws" {
  region = "us-east-1"
}

variable "release" {
  default = "1.4.0"
}

variable "revoked" {
  default = false
}

resource "aws_ecs_cluster" "main" {
  name = "shop"
}

resource "aws_cloudwatch_event_bus" "orders" {
  name = "orders"
}

resource "aws_scheduler_schedule_group" "reports" {
  name = "reports"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "closed" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}

locals {
  # Each job differs from a healthy one in what it lists.
  jobs = {
    nightly     = {}
    hourly      = { scheduler = true }
    on-order    = { bus = aws_cloudwatch_event_bus.orders.name }
    by-family   = { by_family = true }
    pinned      = { pinned = true }
    kept        = { pinned = true, keep = true }
    first-only  = { scheduler = true, suffix = ":1" }
    bare-family = { by_family = true, suffix = "" }
    off         = { suffix = "", state = "DISABLED" }
    untrusted   = { scheduler = true, principal = "events.amazonaws.com" }
    wrong-pass  = { passed_to = "ec2.amazonaws.com" }
    elsewhere   = { only_cluster = "arn:aws:ecs:us-east-1:123456789012:cluster/other" }
    revoked     = { release = "1.4.0", may_pass = !var.revoked }
    cut-off     = { fargate = true }
  }
}

module "job" {
  source   = "./modules/job"
  for_each = local.jobs

  name    = each.key
  cluster = aws_ecs_cluster.main.arn
  group   = aws_scheduler_schedule_group.reports.name
  subnets = [aws_subnet.closed.id]
  release = try(each.value.release, var.release)
  job     = each.value
}
