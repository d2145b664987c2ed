# It serves nothing, so it has no probes. The auditor's metrics say whether it keeps up.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: archiver
spec:
  replicas: 1
  selector:
    matchLabels: {app: archiver}
  template:
    metadata:
      labels: {app: archiver, volume: checkpoints}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      # It reads the auditors' checkpoints, whose volume one node holds at a time.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {volume: checkpoints}
      containers:
        - name: archiver
          image: croupier
          args: [archive, --watch]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: archiver-variables}
          env:
            - name: CROUPIER_POSTGRES_DSN
              value: postgresql://croupier_archiver@postgres-rw:5432/croupier
            # It has no certificate, and listens nowhere.
            - {name: CROUPIER_TLS_CERT, value: ""}
            - {name: CROUPIER_TLS_KEY, value: ""}
            - {name: CROUPIER_TLS_CA, value: ""}
            - {name: CROUPIER_METRICS, value: ""}
            - {name: CROUPIER_CHECKPOINTS, value: /checkpoints}
            - {name: CROUPIER_ARCHIVE, value: /archive}
            # For CROUPIER_ARCHIVE_COPY. The node's own credentials are never asked for.
            - name: AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: {name: object-store, key: ACCESS_KEY_ID}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: {name: object-store, key: ACCESS_SECRET_KEY}
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: postgres, mountPath: /postgres, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: checkpoints, mountPath: /checkpoints, readOnly: true}
            - {name: archive, mountPath: /archive}
      volumes:
        - name: secrets
          secret: {secretName: archiver-files, defaultMode: 0440}
        - name: postgres
          secret:
            secretName: postgres-ca
            # That secret also holds the authority's key.
            items: [{key: ca.crt, path: ca.crt}]
        - name: tmp
          emptyDir: {}
        - name: checkpoints
          persistentVolumeClaim: {claimName: checkpoints}
        - name: archive
          persistentVolumeClaim: {claimName: archive}
---
# Dealers, wallets and auditors read it from any node. Name a storage class that can share a volume,
# and that lets user 10001 write to it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: archive
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
