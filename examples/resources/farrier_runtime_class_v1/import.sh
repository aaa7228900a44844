terraform import farrier_runtime_class_v1.gvisor 'cluster=prod,gvisor'
