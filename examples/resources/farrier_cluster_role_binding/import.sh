terraform import farrier_cluster_role_binding.reader 'cluster=prod,reader'
