terraform import farrier_role_binding_v1.reader 'cluster=prod,shop/reader'
