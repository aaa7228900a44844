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
# All that a standard user may do with Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: standard-user, namespace: fleet-default}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: standard-user, namespace: fleet-default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: standard-user}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:cattle:authenticated"}
