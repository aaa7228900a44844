terraform import farrier_rancher_cluster_v2.prod fleet-default/prod
