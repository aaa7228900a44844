terraform import farrier_default_service_account.team 'cluster=prod,team/default'
