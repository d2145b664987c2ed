global:
  scrape_interval: 10s
  evaluation_interval: 10s
rule_files: [alerts.yml]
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
    static_configs:
      - {targets: ["dealer-0:9464", "dealer-1:9464"], labels: {service: dealer}}
      - {targets: ["wallet:9464"], labels: {service: wallet}}
      - {targets: ["auditor:9464"], labels: {service: auditor}}
      - {targets: ["evaluator:9464"], labels: {service: evaluator}}
      - {targets: ["console:9464"], labels: {service: console}}
