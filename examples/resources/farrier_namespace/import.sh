terraform import farrier_namespace.shop 'cluster=prod,shop'
