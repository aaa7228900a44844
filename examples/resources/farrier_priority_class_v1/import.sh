terraform import farrier_priority_class_v1.important 'cluster=prod,important'
