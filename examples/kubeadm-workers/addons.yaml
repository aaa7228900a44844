# Put your network plugin's manifest here.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: network-plugin
  namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: network-plugin
  namespace: kube-system
data:
  pod-network: 10.244.0.0/16
