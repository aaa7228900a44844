variable "join_token" {
  description = "From kubeadm token generate."
  type        = string
  sensitive   = true
}

variable "worker_count" {
  type = number
}

resource "farrier_kubeadm_token" "workers" {
  cluster  = "lab"
  token_wo = var.join_token
  ttl      = "30m"

  # The token is valid again whenever there are machines to add.
  triggers = { workers = var.worker_count }
}

locals {
  user_data = "#cloud-config\n${yamlencode({
    runcmd = [[
      "kubeadm", "join", farrier_kubeadm_token.workers.endpoint,
      "--token", var.join_token,
      "--discovery-token-ca-cert-hash", farrier_kubeadm_token.workers.ca_cert_hash,
    ]]
  })}"
}
