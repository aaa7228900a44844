# The kubeconfig is made, stored and renewed without passing through Terraform.
resource "farrier_rancher_cloud_credential" "harvester" {
  name              = "harvester"
  harvester_cluster = "harvester"
}

variable "aws_secret_key" {
  type      = string
  ephemeral = true
  sensitive = true
}

resource "farrier_rancher_cloud_credential" "aws" {
  name      = "aws"
  driver    = "amazonec2"
  config    = { accessKey = "AKIAIOSFODNN7EXAMPLE", defaultRegion = "eu-west-1" }
  config_wo = { secretKey = var.aws_secret_key }
}
