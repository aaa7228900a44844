terraform import farrier_csi_driver_v1.example 'cluster=prod,csi.example.com'
