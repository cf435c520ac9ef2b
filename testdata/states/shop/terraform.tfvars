vpc_id       = "vpc-fb8ab5664bf033ec4"
subnets      = ["subnet-982d0e0e331982855", "subnet-7ec190ef22428049d"]
listener_arn = "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/edge/fda9981d643c84e9/adbd8679f5c0647a"
