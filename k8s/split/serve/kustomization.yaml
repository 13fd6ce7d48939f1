apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../bank
  - autoscaler.yaml
labels:
  - pairs: {app.kubernetes.io/component: serve}
    includeSelectors: true
patches:
  - target: {kind: Deployment, name: stichtag}
    patch: |
      - {op: remove, path: /spec/replicas}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --only=serve}
