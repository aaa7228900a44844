terraform import farrier_service.web 'cluster=prod,shop/web'
