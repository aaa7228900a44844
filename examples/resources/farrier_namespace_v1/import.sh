terraform import farrier_namespace_v1.shop 'cluster=prod,shop'
