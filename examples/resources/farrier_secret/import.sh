terraform import farrier_secret.database 'cluster=prod,shop/database'
