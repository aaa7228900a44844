# cluster= takes what harvester_cluster or cloud_credential_id does. Then come the namespace and the guest cluster.
terraform import farrier_harvester_cloud_provider.prod 'cluster=cattle-global-data:cc-x7k2p,vms/prod'

# Name the Secret, and Rancher's own cluster, where they are not the defaults.
terraform import farrier_harvester_cloud_provider.prod \
  'cluster=harvester,vms/prod,secret=fleet-default/harvesterconfig8x2kq,rancher_cluster=local'
