terraform import farrier_ingress.web 'cluster=prod,shop/web'
