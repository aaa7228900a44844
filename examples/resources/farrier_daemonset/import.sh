terraform import farrier_daemonset.agent 'cluster=prod,shop/agent'
