terraform import farrier_ingress_v1.web 'cluster=prod,shop/web'
