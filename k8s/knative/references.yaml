# Where a Knative Service names a ConfigMap, so that Kustomize adds the hash there too.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - {group: serving.knative.dev, kind: Service, path: spec/template/spec/volumes/configMap/name}
      - {group: serving.knative.dev, kind: Service, path: spec/template/spec/containers/env/valueFrom/configMapKeyRef/name}
