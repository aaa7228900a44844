apiVersion: v1
kind: Namespace
metadata: {name: harvester-system}
---
# Nothing listens at this address, as the VIP is seldom reachable from where Terraform runs.
apiVersion: v1
kind: ConfigMap
metadata: {name: vip, namespace: harvester-system}
data: {ip: 127.0.0.10}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "harvesterhci.io:cloudprovider"}
rules:
  - {apiGroups: [kubevirt.io], resources: [virtualmachines, virtualmachineinstances], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "harvesterhci.io:csi-driver"}
rules:
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
