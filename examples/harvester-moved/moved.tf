moved {
  from = rancher2_cluster_v2.prod
  to   = farrier_rancher_cluster_v2.prod
}

moved {
  from = rancher2_machine_config_v2.prod
  to   = farrier_rancher_machine_config_v2.prod
}
