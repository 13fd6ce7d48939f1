apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../keda
nameSuffix: -ingest
labels:
  - pairs: {app.kubernetes.io/component: ingest}
    includeSelectors: true
patches:
  - target: {kind: Deployment, name: stichtag}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --only=ingest}
  - target: {kind: ScaledObject, name: stichtag}
    patch: |
      - {op: replace, path: /spec/scaleTargetRef/name, value: stichtag-ingest}
