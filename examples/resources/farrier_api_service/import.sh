terraform import farrier_api_service.metrics 'cluster=prod,v1.metrics.example.com'
