terraform import farrier_cluster_role_v1.reader 'cluster=prod,reader'
