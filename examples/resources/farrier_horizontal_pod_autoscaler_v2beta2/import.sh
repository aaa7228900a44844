terraform import farrier_horizontal_pod_autoscaler_v2beta2.web 'cluster=prod,shop/web'
