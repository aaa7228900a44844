ephemeral "farrier_rancher_token" "run" {
  ttl = "2h"
}

provider "rancher2" {
  api_url   = ephemeral.farrier_rancher_token.run.api_url
  token_key = ephemeral.farrier_rancher_token.run.token_key
  ca_certs  = ephemeral.farrier_rancher_token.run.ca_certs
}
