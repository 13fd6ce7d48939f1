# The native image beside a JVM that runs Debezium, for sources with `capture: log`. The JVM image needs no sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../bank
patches:
  - path: sidecar.yaml
