terraform import farrier_stateful_set.database 'cluster=prod,shop/database'
