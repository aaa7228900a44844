apiVersion: v1
kind: Namespace
metadata: {name: fleet-default}
---
apiVersion: v1
kind: Namespace
metadata: {name: fleet-local}
---
apiVersion: v1
kind: Namespace
metadata: {name: cattle-global-data}
---
# A standard user may only create. The other verbs come by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: standard-user}
rules:
  - {apiGroups: [provisioning.cattle.io, management.cattle.io], resources: [clusters], verbs: [create]}
  - {apiGroups: [rke-machine-config.cattle.io], resources: ["*"], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: standard-user}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: standard-user}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: global-role-user}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: create-secrets}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: standard-user, namespace: fleet-default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: create-secrets}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: global-role-user}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: standard-user, namespace: cattle-global-data}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: create-secrets}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: global-role-user}]
