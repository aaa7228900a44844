terraform import farrier_ingress_class.public 'cluster=prod,public'
