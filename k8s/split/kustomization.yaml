# The example bank as two Deployments: `stichtag` serves, and `stichtag-ingest` ingests. Each scales by its own load.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - serve
  - ingest
