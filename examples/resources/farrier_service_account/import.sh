terraform import farrier_service_account.web 'cluster=prod,shop/web'
