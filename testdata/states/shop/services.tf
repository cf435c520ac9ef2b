module "api" {
  source = "./modules/service"
  for_each = {
    catalog  = "3.8.0"
    checkout = "2.4.0"
    search   = "1.12.3"
    web      = "1.4.0"
  }

  name         = each.key
  image        = "${local.registry}/${each.key}:${each.value}"
  cluster      = aws_ecs_cluster.shop.id
  subnets      = var.subnets
  vpc_id       = var.vpc_id
  listener_arn = var.listener_arn
}
