terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region = "us-east-1"
}

variable "subnets" {
  type = list(string)
}

variable "vpc_id" {}
variable "listener_arn" {}

locals {
  registry = "123456789012.dkr.ecr.us-east-1.amazonaws.com"
}

resource "aws_ecs_cluster" "shop" {
  name = "shop"
}
