terraform import farrier_persistent_volume_claim.uploads 'cluster=prod,shop/uploads'
