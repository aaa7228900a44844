terraform import farrier_replication_controller.web 'cluster=prod,shop/web'
