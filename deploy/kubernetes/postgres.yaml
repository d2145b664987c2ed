# Needs the CloudNativePG operator, 1.28 or later. It makes the Service postgres-rw, and the
# secrets postgres-app and postgres-ca.
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: postgres
spec:
  instances: 3
  primaryUpdateMethod: switchover
  plugins:
    - name: barman-cloud.cloudnative-pg.io
      isWALArchiver: true
      parameters: {barmanObjectName: postgres-backups}
  postgresql:
    # A commit waits for a standby. With none left, play stops rather than risk a lost commit.
    synchronous:
      method: any
      number: 1
      dataDurability: required
      # Either standby may be the only one with a commit, so neither is promoted unless both answer.
      failoverQuorum: true
    parameters:
      max_connections: "200"
      max_wal_size: 2GB
      # The most that the object store lacks, should all three instances be lost.
      archive_timeout: 1min
      jit: "off"
      # An error's details quote the row, which may hold personal details, and the operator's
      # csvlog ignores log_error_verbosity. So errors are left out: each service logs its own.
      log_min_messages: log
      # A slow statement's values, should its logging be turned on.
      log_parameter_max_length: "0"
    pg_hba:
      - hostnossl all all all reject
  bootstrap:
    initdb:
      database: croupier
      owner: croupier
      dataChecksums: true
      postInitApplicationSQL:
        - ALTER ROLE croupier CREATEROLE
  affinity:
    podAntiAffinityType: required
  resources:
    requests: {cpu: "1", memory: 2Gi}
  storage:
    # prometheus/postgres-disk.yml has the same figure.
    size: 100Gi
