terraform import farrier_manifest.web 'cluster=prod,apiVersion=apps/v1,kind=Deployment,namespace=default,name=web'
