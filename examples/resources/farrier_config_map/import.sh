terraform import farrier_config_map.settings 'cluster=prod,shop/settings'
