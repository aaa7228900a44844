terraform import farrier_role.reader 'cluster=prod,shop/reader'
