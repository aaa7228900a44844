terraform import farrier_service_account_v1.web 'cluster=prod,shop/web'
