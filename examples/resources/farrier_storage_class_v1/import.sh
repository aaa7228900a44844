terraform import farrier_storage_class_v1.fast 'cluster=prod,fast'
