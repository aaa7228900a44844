terraform import farrier_role_v1.reader 'cluster=prod,shop/reader'
