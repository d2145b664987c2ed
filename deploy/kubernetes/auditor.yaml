apiVersion: apps/v1
kind: Deployment
metadata:
  name: auditor
spec:
  replicas: 2
  # Only the pod that holds the lease is ready, which is what keeps calls away from the standby.
  # A rollout that waited for a new pod to be ready would wait for ever, so this one does not.
  strategy:
    rollingUpdate: {maxUnavailable: 100%, maxSurge: 100%}
  # The largest value turns off the deadline, which a standby would always miss.
  progressDeadlineSeconds: 2147483647
  selector:
    matchLabels: {app: auditor}
  template:
    metadata:
      labels: {app: auditor, tier: service, volume: checkpoints}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        # For storage that gives a volume to a group by its own settings.
        runAsGroup: 10001
        fsGroup: 10001
        # The other auditor is using the files meanwhile.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      # Both auditors and the archiver mount the checkpoints' volume, which one node holds at a time.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {volume: checkpoints}
      containers:
        - name: auditor
          image: croupier
          args: [serve, auditor]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: auditor-variables}
          env:
            - name: CROUPIER_POSTGRES_DSN
              value: postgresql://croupier_auditor@postgres-rw:5432/croupier
            - {name: CROUPIER_ARCHIVE, value: /archive}
            - {name: CROUPIER_GRPC, value: "0.0.0.0:7464"}
            - {name: CROUPIER_CHECKPOINTS, value: /checkpoints}
          ports:
            - {name: grpc, containerPort: 7464}
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            exec: {command: [croupier-probe, ready, "1"]}
            periodSeconds: 2
            timeoutSeconds: 5
          startupProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          # Callers stay connected to a pod that has lost its lease. A restart sends them on.
          livenessProbe:
            exec: {command: [croupier-probe, stood_down, "0"]}
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 4
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: postgres, mountPath: /postgres, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: archive, mountPath: /archive, readOnly: true}
            - {name: checkpoints, mountPath: /checkpoints}
      volumes:
        - name: secrets
          secret: {secretName: auditor-files, defaultMode: 0440}
        - name: postgres
          secret:
            secretName: postgres-ca
            # That secret also holds the authority's key.
            items: [{key: ca.crt, path: ca.crt}]
        - name: tmp
          emptyDir: {}
        - name: archive
          persistentVolumeClaim: {claimName: archive, readOnly: true}
        - name: checkpoints
          persistentVolumeClaim: {claimName: checkpoints}
---
# The standby must find the checkpoints that were signed before it, so both mount one volume.
# It is ReadWriteOnce because by default `fsGroup` does not reach a ReadWriteMany volume, and no
# pod may run as root to change its owner.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: checkpoints
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: auditor
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  selector: {app: auditor}
  ports:
    - {name: grpc, port: 7464, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: auditor-metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: auditor}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
