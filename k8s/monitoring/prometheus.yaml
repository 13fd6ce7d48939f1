# What your Prometheus's configuration needs. The rules and the dashboard rely on the job's name and on both labels.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: stichtag
    metrics_path: /q/metrics
    # A key with the role `monitor`.
    authorization:
      credentials_file: /etc/prometheus/stichtag/key
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - {role: pod, label: app.kubernetes.io/name=stichtag}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_number], regex: "8080", action: keep}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
