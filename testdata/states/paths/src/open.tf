# A VPC with gateways.

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  for_each          = { public = 0, private = 1, looped = 2, isolated = 3, transit = 4, far = 5 }
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, each.value)
  availability_zone = each.key == "far" ? "us-east-1c" : "us-east-1a"
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_nat_gateway" "main" {
  for_each      = toset(["public", "looped"])
  subnet_id     = aws_subnet.main[each.key].id
  allocation_id = "eipalloc-0123456789abcdef0"
}

resource "aws_default_route_table" "main" {
  default_route_table_id = aws_vpc.main.default_route_table_id

  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = aws_nat_gateway.main["public"].id
  }
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table" "own" {
  for_each = toset(["looped", "isolated", "transit"])
  vpc_id   = aws_vpc.main.id
}

resource "aws_route_table_association" "main" {
  for_each       = merge(aws_route_table.own, { public = aws_route_table.public })
  subnet_id      = aws_subnet.main[each.key].id
  route_table_id = each.value.id
}

resource "aws_route" "looped" {
  route_table_id         = aws_route_table.own["looped"].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.main["looped"].id
}

resource "aws_route" "transit" {
  route_table_id         = aws_route_table.own["transit"].id
  destination_cidr_block = "0.0.0.0/0"
  transit_gateway_id     = "tgw-0123456789abcdef0"
}

resource "aws_default_security_group" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group" "open" {
  vpc_id = aws_vpc.main.id
}

resource "aws_security_group_rule" "open" {
  security_group_id = aws_security_group.open.id
  type              = "egress"
  protocol          = "all"
  from_port         = 0
  to_port           = 65535
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_security_group" "only" {
  for_each = toset(["kept", "dropped"])
  vpc_id   = aws_vpc.main.id
}

resource "aws_vpc_security_group_egress_rule" "only" {
  for_each          = aws_security_group.only
  security_group_id = each.value.id
  ip_protocol       = "-1"
  cidr_ipv4         = "0.0.0.0/0"
}

resource "aws_vpc_security_group_rules_exclusive" "only" {
  for_each          = aws_security_group.only
  security_group_id = each.value.id
  ingress_rule_ids  = []
  egress_rule_ids   = each.key == "kept" ? [aws_vpc_security_group_egress_rule.only[each.key].id] : []
}

resource "aws_security_group" "edge" {
  vpc_id = aws_vpc.main.id

  ingress {
    protocol  = "tcp"
    from_port = 8080
    to_port   = 8080
    self      = true
  }

  egress {
    protocol  = "-1"
    from_port = 0
    to_port   = 0
    self      = true
  }
}

resource "aws_security_group" "from_vpc" {
  vpc_id = aws_vpc.main.id
}

resource "aws_vpc_security_group_ingress_rule" "from_vpc" {
  security_group_id = aws_security_group.from_vpc.id
  ip_protocol       = "6"
  from_port         = 8000
  to_port           = 8999
  cidr_ipv4         = aws_vpc.main.cidr_block
}

resource "aws_lb" "web" {
  subnets         = [local.subnet.public, local.subnet.far]
  security_groups = [aws_security_group.edge.id]
}

resource "aws_lb" "tcp" {
  load_balancer_type = "network"

  subnet_mapping {
    subnet_id = local.subnet.public
  }
}

resource "aws_lb_target_group" "this" {
  for_each    = { web = "traffic-port", checked = "9000", tcp = "traffic-port" }
  vpc_id      = aws_vpc.main.id
  target_type = "ip"
  port        = 80
  protocol    = each.key == "tcp" ? "TCP" : "HTTP"

  health_check {
    port = each.value
  }
}

resource "aws_lb_listener" "this" {
  for_each          = { web = aws_lb.web, tcp = aws_lb.tcp }
  load_balancer_arn = each.value.arn
  port              = 80

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.this[each.key].arn
  }
}

resource "aws_lb_listener_rule" "checked" {
  listener_arn = aws_lb_listener.this["web"].arn

  condition {
    path_pattern {
      values = ["/checked"]
    }
  }

  action {
    type = "forward"

    forward {
      target_group {
        arn    = aws_lb_target_group.this["checked"].arn
        weight = 100
      }
    }
  }
}
