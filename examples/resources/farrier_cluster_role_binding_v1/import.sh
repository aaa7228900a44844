terraform import farrier_cluster_role_binding_v1.reader 'cluster=prod,reader'
