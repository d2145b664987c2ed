apiVersion: apps/v1
kind: Deployment
metadata:
  name: wallet
spec:
  replicas: 2
  # Only the pod that holds the lease is ready, which is what keeps calls away from the standby.
  # A rollout that waited for a new pod to be ready would wait for ever, so this one does not.
  strategy:
    rollingUpdate: {maxUnavailable: 100%, maxSurge: 100%}
  # The largest value turns off the deadline, which a standby would always miss.
  progressDeadlineSeconds: 2147483647
  selector:
    matchLabels: {app: wallet}
  template:
    metadata:
      labels: {app: wallet, tier: service}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: wallet}
      containers:
        - name: wallet
          image: croupier
          args: [serve, wallet]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: wallet-variables}
          env:
            - name: CROUPIER_POSTGRES_DSN
              value: postgresql://croupier_wallet@postgres-rw:5432/croupier
            - {name: CROUPIER_ARCHIVE, value: /archive}
            - {name: CROUPIER_GRPC, value: "0.0.0.0:7462"}
            - {name: CROUPIER_SEEDS, value: /seeds}
          ports:
            - {name: grpc, containerPort: 7462}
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
            requests: {cpu: 500m, memory: 256Mi}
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
      volumes:
        - name: secrets
          secret: {secretName: wallet-files, defaultMode: 0440}
        - name: postgres
          secret:
            secretName: postgres-ca
            # That secret also holds the authority's key.
            items: [{key: ca.crt, path: ca.crt}]
        - name: tmp
          emptyDir: {}
        - name: archive
          persistentVolumeClaim: {claimName: archive, readOnly: true}
---
apiVersion: v1
kind: Service
metadata:
  name: wallet
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  # Keeps the caller's address, by which calls without a token are limited.
  externalTrafficPolicy: Local
  selector: {app: wallet}
  ports:
    - {name: grpc, port: 7462, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: wallet-metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: wallet}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
