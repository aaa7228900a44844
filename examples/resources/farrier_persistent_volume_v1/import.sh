terraform import farrier_persistent_volume_v1.archive 'cluster=prod,archive'
