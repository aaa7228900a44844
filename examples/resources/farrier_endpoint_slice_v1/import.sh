terraform import farrier_endpoint_slice_v1.database 'cluster=prod,shop/database'
