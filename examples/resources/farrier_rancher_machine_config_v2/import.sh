terraform import farrier_rancher_machine_config_v2.nodes HarvesterConfig/fleet-default/nc-prod-nodes-x7k2p
