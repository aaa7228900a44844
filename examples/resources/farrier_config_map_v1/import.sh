terraform import farrier_config_map_v1.settings 'cluster=prod,shop/settings'
