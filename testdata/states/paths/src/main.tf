# One service for each way to write a network. A name that begins with "no_" is an error, one with "half_" a warning,
# and one with "skip_" cannot be told. Every other one works.

provider "aws" {
  region = "us-east-1"
}

locals {
  subnet = { for name, subnet in aws_subnet.main : name => subnet.id }
  closed = { subnets = [aws_subnet.closed["gateway"].id], groups = [aws_security_group.closed_task.id] }
  target = { for name, group in aws_lb_target_group.this : name => [group.arn] }
  usual = {
    image    = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1.0.0"
    platform = "1.4.0"
    subnets  = [local.subnet.private]
    groups   = [aws_security_group.open.id]
    targets  = []
  }

  cases = {
    default_table    = {}
    no_public_ip     = { subnets = [local.subnet.public] }
    no_nat_way_out   = { subnets = [local.subnet.looped] }
    half_isolated    = { subnets = [local.subnet.private, local.subnet.isolated] }
    skip_transit     = { subnets = [local.subnet.transit] }
    no_default_rules = { groups = [] }
    exclusive        = { groups = [aws_security_group.only["kept"].id] }
    no_exclusive     = { groups = [aws_security_group.only["dropped"].id] }

    endpoints          = local.closed
    default_group      = merge(local.closed, { groups = [] })
    no_endpoint_rule   = merge(local.closed, { groups = [aws_security_group.stranger.id] })
    no_s3_gateway      = merge(local.closed, { subnets = [aws_subnet.closed["main"].id] })
    no_public_registry = merge(local.closed, { image = "nginx:1.27.0", groups = [] })
    skip_own_registry  = merge(local.closed, { image = "registry.internal:5000/app:1.0.0", groups = [] })

    self_rule          = { targets = local.target.web, groups = [aws_security_group.open.id, aws_security_group.edge.id] }
    no_balancer_egress = { targets = local.target.web, groups = [aws_security_group.open.id, aws_security_group.from_vpc.id] }
    no_health_port     = { targets = local.target.checked, groups = [aws_security_group.open.id, aws_security_group.edge.id] }
    network_balancer   = { targets = local.target.tcp, groups = [aws_security_group.open.id, aws_security_group.from_vpc.id] }
    no_range           = { targets = local.target.tcp, groups = [aws_security_group.open.id, aws_security_group.edge.id] }
    half_zones         = { targets = local.target.tcp, groups = [aws_security_group.open.id, aws_security_group.from_vpc.id], subnets = [local.subnet.private, local.subnet.far] }
  }
}

module "service" {
  source   = "./service"
  for_each = local.cases
  name     = each.key
  case     = merge(local.usual, each.value)
}
