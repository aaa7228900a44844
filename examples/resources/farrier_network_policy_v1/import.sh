terraform import farrier_network_policy_v1.closed 'cluster=prod,shop/closed'
