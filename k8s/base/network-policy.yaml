# The port speaks plain HTTP. Only labelled pods of this namespace, and labelled namespaces, may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: stichtag
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: stichtag
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              stichtag.dev/client: "true"
        - namespaceSelector:
            matchLabels:
              stichtag.dev/client: "true"
      ports:
        - port: http
