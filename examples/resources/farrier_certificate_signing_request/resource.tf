resource "farrier_certificate_signing_request" "deployer" {
  cluster = "prod"

  metadata {
    name = "deployer"
  }

  spec {
    request            = var.request_pem
    signer_name        = "kubernetes.io/kube-apiserver-client"
    usages             = ["client auth"]
    expiration_seconds = 3600
  }
}
