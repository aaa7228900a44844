terraform import farrier_csi_driver.example 'cluster=prod,csi.example.com'
