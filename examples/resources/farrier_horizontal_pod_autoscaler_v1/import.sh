terraform import farrier_horizontal_pod_autoscaler_v1.web 'cluster=prod,shop/web'
