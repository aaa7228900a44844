terraform import farrier_pod.tools 'cluster=prod,shop/tools'
