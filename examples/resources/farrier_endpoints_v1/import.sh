terraform import farrier_endpoints_v1.database 'cluster=prod,shop/database'
