# The example bank, scaled by KEDA on the lag of its consumer group.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../bank
  - scaled-object.yaml
patches:
  # Otherwise each apply would undo the autoscaler's choice.
  - target: {kind: Deployment, name: stichtag}
    patch: |
      - {op: remove, path: /spec/replicas}
