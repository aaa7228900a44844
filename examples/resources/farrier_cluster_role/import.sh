terraform import farrier_cluster_role.reader 'cluster=prod,reader'
