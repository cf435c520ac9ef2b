# A VPC with only endpoints.

resource "aws_vpc" "closed" {
  cidr_block           = "10.1.0.0/16"
  enable_dns_hostnames = true
}

resource "aws_subnet" "closed" {
  for_each          = { gateway = 0, main = 1 }
  vpc_id            = aws_vpc.closed.id
  cidr_block        = cidrsubnet(aws_vpc.closed.cidr_block, 8, each.value)
  availability_zone = "us-east-1a"
}

resource "aws_route_table" "closed" {
  for_each = aws_subnet.closed
  vpc_id   = aws_vpc.closed.id
}

resource "aws_route_table_association" "closed" {
  subnet_id      = aws_subnet.closed["gateway"].id
  route_table_id = aws_route_table.closed["gateway"].id
}

resource "aws_main_route_table_association" "closed" {
  vpc_id         = aws_vpc.closed.id
  route_table_id = aws_route_table.closed["main"].id
}

resource "aws_vpc_endpoint" "s3" {
  vpc_id       = aws_vpc.closed.id
  service_name = "com.amazonaws.us-east-1.s3"
}

resource "aws_vpc_endpoint_route_table_association" "s3" {
  vpc_endpoint_id = aws_vpc_endpoint.s3.id
  route_table_id  = aws_route_table.closed["gateway"].id
}

resource "aws_vpc_endpoint" "api" {
  vpc_id              = aws_vpc.closed.id
  service_name        = "com.amazonaws.us-east-1.ecr.api"
  vpc_endpoint_type   = "Interface"
  private_dns_enabled = true
  subnet_ids          = [aws_subnet.closed["main"].id]
  security_group_ids  = [aws_security_group.endpoints.id]
}

resource "aws_vpc_endpoint" "dkr" {
  vpc_id            = aws_vpc.closed.id
  service_name      = "com.amazonaws.us-east-1.ecr.dkr"
  vpc_endpoint_type = "Interface"
}

resource "aws_vpc_endpoint_private_dns" "dkr" {
  vpc_endpoint_id     = aws_vpc_endpoint.dkr.id
  private_dns_enabled = true
}

resource "aws_vpc_endpoint_subnet_association" "dkr" {
  vpc_endpoint_id = aws_vpc_endpoint.dkr.id
  subnet_id       = aws_subnet.closed["main"].id
}

resource "aws_vpc_endpoint_security_group_association" "dkr" {
  vpc_endpoint_id   = aws_vpc_endpoint.dkr.id
  security_group_id = aws_security_group.endpoints.id
}

resource "aws_security_group" "endpoints" {
  vpc_id = aws_vpc.closed.id

  ingress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    security_groups = [aws_security_group.closed_task.id, aws_vpc.closed.default_security_group_id]
  }
}

resource "aws_security_group" "closed_task" {
  vpc_id = aws_vpc.closed.id

  egress {
    protocol        = "tcp"
    from_port       = 443
    to_port         = 443
    cidr_blocks     = [aws_vpc.closed.cidr_block]
    prefix_list_ids = [aws_vpc_endpoint.s3.prefix_list_id]
  }
}

resource "aws_security_group" "stranger" {
  vpc_id = aws_vpc.closed.id

  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}
