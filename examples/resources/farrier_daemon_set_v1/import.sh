terraform import farrier_daemon_set_v1.agent 'cluster=prod,shop/agent'
