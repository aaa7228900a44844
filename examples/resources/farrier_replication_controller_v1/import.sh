terraform import farrier_replication_controller_v1.web 'cluster=prod,shop/web'
