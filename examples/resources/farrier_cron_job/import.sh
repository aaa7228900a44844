terraform import farrier_cron_job.report 'cluster=prod,shop/report'
