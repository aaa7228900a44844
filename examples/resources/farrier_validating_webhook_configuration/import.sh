terraform import farrier_validating_webhook_configuration.policy 'cluster=prod,policy'
