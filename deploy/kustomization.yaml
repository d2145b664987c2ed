# A floor on Kubernetes. docs/deploy.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: croupier

# Where you pushed the image.
images:
  - name: croupier
    newName: registry.example/croupier
    newTag: 0.2.0

resources:
  - kubernetes/namespace.yaml
  - secrets/kubernetes.yaml
  - kubernetes/postgres.yaml
  - kubernetes/postgres-backups.yaml
  - kubernetes/nats.yaml
  - kubernetes/migrate.yaml
  - kubernetes/evaluator.yaml
  - kubernetes/auditor.yaml
  - kubernetes/archiver.yaml
  - kubernetes/wallet.yaml
  - kubernetes/dealer.yaml
  - kubernetes/console.yaml
  - kubernetes/prometheus.yaml
  - kubernetes/alertmanager.yaml
  - kubernetes/grafana.yaml
  - kubernetes/network-policies.yaml

configMapGenerator:
  - name: settings
    literals:
      # Such as America/Montreal and 06:00. Left empty, they keep the gaming day that the floor has.
      - CROUPIER_TIME_ZONE=
      - CROUPIER_DAY_CUT_OFF=
      # Such as EUR, for players' hand histories.
      - CROUPIER_CURRENCY=
      # How much history stays in the database.
      - CROUPIER_ARCHIVE_KEEP=30d
      # Name your bucket. Nothing leaves the database until its file has been copied there.
      - CROUPIER_ARCHIVE_COPY=s3://YOUR_BUCKET/archive
      - CROUPIER_KEYS=/secrets
      - CROUPIER_TLS_CERT=/secrets/server.pem
      - CROUPIER_TLS_KEY=/secrets/server.key
      - CROUPIER_TLS_CA=/secrets/ca.pem
      # The authority that the NATS client trusts.
      - SSL_CERT_FILE=/secrets/ca.pem
      - PGSSLMODE=verify-full
      - PGSSLROOTCERT=/postgres/ca.crt
      # A primary that was demoted must not be mistaken for the new one.
      - PGTARGETSESSIONATTRS=read-write
      - CROUPIER_NATS_REPLICAS=3
      - CROUPIER_METRICS=0.0.0.0:9464
      - CROUPIER_DEALER=dealer:7461
      - CROUPIER_WALLET=wallet:7462
      - CROUPIER_EVALUATOR=evaluator:7463
      - CROUPIER_AUDITOR=auditor:7464
      # Tracing is off until an endpoint is set; see docs/tracing.md.
      - OTEL_EXPORTER_OTLP_ENDPOINT=
      - OTEL_TRACES_SAMPLER=
      - OTEL_TRACES_SAMPLER_ARG=
  - name: nats
    files:
      - nats/nats.conf
      - nats/cluster.conf
  - name: prometheus
    files:
      - prometheus/kubernetes.yml
      - prometheus/alerts.yml
      - prometheus/postgres-disk.yml
  - name: grafana-datasources
    files:
      - grafana/datasource.yaml
  - name: grafana-providers
    files:
      - grafana/provider.yaml
  - name: grafana-dashboards
    files:
      - grafana/dashboards/operations.json
      - grafana/dashboards/business.json
