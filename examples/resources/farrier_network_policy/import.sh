terraform import farrier_network_policy.closed 'cluster=prod,shop/closed'
