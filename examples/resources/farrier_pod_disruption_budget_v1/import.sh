terraform import farrier_pod_disruption_budget_v1.web 'cluster=prod,shop/web'
