terraform import farrier_default_service_account_v1.team 'cluster=prod,team/default'
