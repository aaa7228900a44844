terraform import farrier_api_service_v1.metrics 'cluster=prod,v1.metrics.example.com'
