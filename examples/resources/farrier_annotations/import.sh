terraform import farrier_annotations.coredns 'cluster=prod,apiVersion=apps/v1,kind=Deployment,name=coredns,namespace=kube-system'
