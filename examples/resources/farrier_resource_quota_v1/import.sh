terraform import farrier_resource_quota_v1.budget 'cluster=prod,shop/budget'
