terraform import farrier_horizontal_pod_autoscaler.web 'cluster=prod,shop/web'
