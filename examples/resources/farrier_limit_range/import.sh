terraform import farrier_limit_range.defaults 'cluster=prod,shop/defaults'
