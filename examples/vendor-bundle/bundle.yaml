# Stands for the install.yaml of a vendor's release.
---
apiVersion: v1
kind: Namespace
metadata:
  name: agent
  creationTimestamp: null
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ServiceAccount
    metadata: { name: agent, namespace: agent }
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: { name: agent }
    aggregationRule:
      clusterRoleSelectors:
        - matchLabels: { rbac.authorization.k8s.io/aggregate-to-view: "true" }
    rules: []
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: agent, namespace: agent }
spec:
  selector:
    matchLabels: { app: agent }
  strategy: {}
  template:
    metadata:
      creationTimestamp: null
      labels: { app: agent }
    spec:
      serviceAccountName: agent
      containers:
        - name: agent
          image: registry.example.com/agent:1.0
          resources:
            limits: { cpu: 0.5, memory: 1024Mi }
status: {}
