terraform import farrier_role_binding.reader 'cluster=prod,shop/reader'
