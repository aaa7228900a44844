terraform import farrier_job.migrate 'cluster=prod,shop/migrate'
