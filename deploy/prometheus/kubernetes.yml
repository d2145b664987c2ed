# Pods are found through headless Services, so Prometheus needs no access to the Kubernetes API.
global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml, postgres-disk.yml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["alertmanager:9093"]}]
scrape_configs:
  - job_name: croupier
    honor_labels: true
    scheme: https
    tls_config:
      ca_file: /secrets/ca.pem
      # The one name that all of a floor's certificates have, whatever the floor is called.
      server_name: localhost
    dns_sd_configs:
      - type: A
        port: 9464
        refresh_interval: 10s
        names:
          - dealer-metrics
          - wallet-metrics
          - auditor-metrics
          - evaluator-metrics
          - console-metrics
    relabel_configs:
      - {source_labels: [__meta_dns_name], regex: (.+)-metrics, target_label: service}
  - job_name: postgres
    dns_sd_configs:
      - {type: A, port: 9187, names: [postgres-metrics]}
