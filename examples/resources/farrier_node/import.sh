terraform import farrier_node.worker 'cluster=lab,worker-01'
