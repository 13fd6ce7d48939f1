# The dashboard, with the label that Grafana's sidecar looks for, and the rules, for a Prometheus to mount.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generatorOptions:
  disableNameSuffixHash: true
configMapGenerator:
  - name: stichtag-dashboard
    files: [stichtag.json=dashboard.json]
    options:
      labels: {grafana_dashboard: "1"}
  - name: stichtag-alerts
    files: [alerts.yaml]
