terraform import farrier_rancher_cloud_credential.harvester cattle-global-data:cc-x7k2p
