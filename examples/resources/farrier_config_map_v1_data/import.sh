terraform import farrier_config_map_v1_data.ingress 'cluster=prod,ingress-nginx/ingress-nginx-controller'
