terraform import farrier_storage_class.fast 'cluster=prod,fast'
