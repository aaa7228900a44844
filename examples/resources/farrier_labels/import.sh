terraform import farrier_labels.system 'cluster=prod,apiVersion=v1,kind=Namespace,name=kube-system'
