terraform import farrier_pod_disruption_budget.web 'cluster=prod,shop/web'
