terraform import farrier_stateful_set_v1.database 'cluster=prod,shop/database'
