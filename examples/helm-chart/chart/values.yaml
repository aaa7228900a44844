image: registry.example.com/shop:1.0
replicas: 1
