# For a floor of `croupier up`: croupier deploy targets > deploy/prometheus/floor.json
global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
alerting:
  alertmanagers:
    - static_configs: [{targets: ["127.0.0.1:9093"]}]
scrape_configs:
  - job_name: croupier
    honor_labels: true
    file_sd_configs:
      - files: [floor.json]
