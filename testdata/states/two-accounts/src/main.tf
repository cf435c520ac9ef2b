provider "aws" {
  region = "us-east-1"
  assume_role {
    role_arn = "arn:aws:iam::111111111111:role/deploy"
  }
}

provider "aws" {
  alias  = "prod"
  region = "us-east-1"
  assume_role {
    role_arn = "arn:aws:iam::222222222222:role/deploy"
  }
}

module "dev" {
  source = "./app"
  action = "ssm:GetParameters"
}

module "prod" {
  source    = "./app"
  providers = { aws = aws.prod }
  action    = "ssm:GetParameter"
}
