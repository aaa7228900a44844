terraform import farrier_cron_job_v1.report 'cluster=prod,shop/report'
