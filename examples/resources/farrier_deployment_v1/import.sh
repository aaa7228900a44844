terraform import farrier_deployment_v1.web 'cluster=prod,shop/web'
