terraform import farrier_node_taint.gpu 'cluster=prod,worker-01'
