terraform import farrier_pod_v1.tools 'cluster=prod,shop/tools'
