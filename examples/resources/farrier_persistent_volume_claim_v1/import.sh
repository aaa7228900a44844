terraform import farrier_persistent_volume_claim_v1.uploads 'cluster=prod,shop/uploads'
