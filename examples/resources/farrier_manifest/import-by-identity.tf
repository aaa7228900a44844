import {
  to = farrier_manifest.web
  identity = {
    cluster     = "prod"
    api_version = "apps/v1"
    kind        = "Deployment"
    namespace   = "default"
    name        = "web"
  }
}
