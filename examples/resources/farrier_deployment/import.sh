terraform import farrier_deployment.web 'cluster=prod,shop/web'
