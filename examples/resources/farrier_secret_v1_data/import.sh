terraform import farrier_secret_v1_data.argocd 'cluster=prod,argocd/argocd-secret'
