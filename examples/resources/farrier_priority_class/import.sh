terraform import farrier_priority_class.important 'cluster=prod,important'
