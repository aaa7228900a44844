terraform import farrier_job_v1.migrate 'cluster=prod,shop/migrate'
