{{- $password := randAlphaNum 24 }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  password: {{ $password | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations:
        checksum/password: {{ sha256sum $password | quote }}
    spec:
      containers:
        - name: shop
          image: {{ .Values.image }}
          envFrom:
            - secretRef: {name: {{ .Release.Name }}}
---
apiVersion: shop.example.com/v1
kind: Catalog
metadata:
  name: {{ .Release.Name }}
spec:
  kubernetes: {{ .Capabilities.KubeVersion.Version }}
