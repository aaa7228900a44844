terraform import farrier_certificate_signing_request.deployer 'cluster=prod,deployer'
