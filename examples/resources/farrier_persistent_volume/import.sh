terraform import farrier_persistent_volume.archive 'cluster=prod,archive'
