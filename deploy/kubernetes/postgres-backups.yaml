# Needs CloudNativePG's Barman Cloud plugin, and the secret `object-store` that docs/deploy.md makes.
apiVersion: barmancloud.cnpg.io/v1
kind: ObjectStore
metadata:
  name: postgres-backups
spec:
  retentionPolicy: 7d
  configuration:
    # Name your bucket. For a store other than Amazon's, add its endpointURL.
    destinationPath: s3://YOUR_BUCKET/
    s3Credentials:
      accessKeyId: {name: object-store, key: ACCESS_KEY_ID}
      secretAccessKey: {name: object-store, key: ACCESS_SECRET_KEY}
    # The store encrypts them, since they hold personal details.
    wal: {compression: gzip, encryption: AES256}
    data: {compression: gzip, encryption: AES256}
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata:
  name: postgres-daily
spec:
  cluster: {name: postgres}
  # At 09:00 UTC. The first of the six fields is the second.
  schedule: "0 0 9 * * *"
  # The write-ahead log restores nothing until there is a base.
  immediate: true
  backupOwnerReference: self
  method: plugin
  pluginConfiguration: {name: barman-cloud.cloudnative-pg.io}
