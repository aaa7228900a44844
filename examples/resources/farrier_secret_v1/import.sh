terraform import farrier_secret_v1.database 'cluster=prod,shop/database'
