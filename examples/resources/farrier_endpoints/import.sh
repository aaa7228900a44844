terraform import farrier_endpoints.database 'cluster=prod,shop/database'
