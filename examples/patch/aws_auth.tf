resource "farrier_patch" "aws_auth" {
  cluster     = "prod"
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "kube-system"
  name        = "aws-auth"

  patch = {
    data = { mapRoles = [{
      rolearn  = "arn:aws:iam::111122223333:role/deploy"
      username = "deploy"
      groups   = ["deployers"]
    }] }
  }
  merge_lists = { mapRoles = ["rolearn"] }
}
