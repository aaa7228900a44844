terraform import farrier_rancher_secret.registry 'cluster=local,fleet-default/prod-registry'
