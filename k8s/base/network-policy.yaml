# Whoever reaches the port can read every row and write changes. Only labelled pods of this namespace may.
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
      ports:
        - port: http
