import {
  to       = farrier_rancher_cluster_v2.prod
  identity = { name = "prod" }
}
