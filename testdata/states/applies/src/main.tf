resource "aws_ecs_cluster" "main" {
  name = "shop"
}

variable "vpc_id" {}
variable "subnets" {}
variable "listener_arn" {}
variable "security_group" {}
variable "registry" {}
variable "edge_group" {}
variable "public_subnets" {}
variable "isolated_subnets" {}
variable "third_zone_subnets" {}
variable "closed_vpc" {}
variable "closed_subnets" {}
variable "short_vpc" {}
variable "short_subnets" {}
variable "secrets" {}
variable "roles" {}
