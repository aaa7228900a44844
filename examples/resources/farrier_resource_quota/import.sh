terraform import farrier_resource_quota.budget 'cluster=prod,shop/budget'
