# The example bank as a Knative Service, to which a KafkaSource pushes the records.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Also named in service.yaml, as part of the KafkaSource's identity.
namespace: stichtag
resources:
  - ../bank
  - kafka-source.yaml
configurations:
  - references.yaml
patches:
  # Knative makes a Service of this name itself.
  - patch: |
      {$patch: delete, apiVersion: v1, kind: Service, metadata: {name: stichtag}}
  - target: {kind: Deployment, name: stichtag}
    path: service.yaml
    options: {allowKindChange: true}
  # Requests come through Knative's gateway and activator to its sidecar, which the autoscaler reads too.
  - target: {kind: NetworkPolicy, name: stichtag}
    patch: |
      - op: replace
        path: /spec/ingress
        value:
          - from:
              - namespaceSelector:
                  matchLabels: {stichtag.dev/client: "true"}
              - namespaceSelector:
                  matchExpressions:
                    - key: kubernetes.io/metadata.name
                      operator: In
                      values: [knative-serving, kourier-system, istio-system]
replacements:
  - source: {kind: ConfigMap, name: stichtag-kafka, fieldPath: data.bootstrap-servers}
    targets:
      - select: {kind: KafkaSource}
        fieldPaths: [spec.bootstrapServers.0]
