terraform import farrier_limit_range_v1.defaults 'cluster=prod,shop/defaults'
