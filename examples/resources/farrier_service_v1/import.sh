terraform import farrier_service_v1.web 'cluster=prod,shop/web'
