terraform import farrier_ingress_class_v1.public 'cluster=prod,public'
