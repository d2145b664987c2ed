apiVersion: apps/v1
kind: Deployment
metadata:
  name: console
spec:
  replicas: 2
  selector:
    matchLabels: {app: console}
  template:
    metadata:
      labels: {app: console, tier: service}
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
            matchLabels: {app: console}
      containers:
        - name: console
          image: croupier
          args: [serve, console]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: console-variables}
          env:
            - name: CROUPIER_POSTGRES_DSN
              value: postgresql://croupier_console@postgres-rw:5432/croupier
            - {name: CROUPIER_GRPC, value: "127.0.0.1:7465"}
            - {name: CROUPIER_HTTP, value: "0.0.0.0:7460"}
          ports:
            - {name: https, containerPort: 7460}
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            exec: {command: [croupier-probe, ready, "1"]}
            periodSeconds: 2
            timeoutSeconds: 5
          startupProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {scheme: HTTPS, port: metrics, path: /metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: postgres, mountPath: /postgres, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: secrets
          secret: {secretName: console-files, defaultMode: 0440}
        - name: postgres
          secret:
            secretName: postgres-ca
            # That secret also holds the authority's key.
            items: [{key: ca.crt, path: ca.crt}]
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: console
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  # Keeps the caller's address, by which calls without a token are limited.
  externalTrafficPolicy: Local
  selector: {app: console}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: v1
kind: Service
metadata:
  name: console-metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: console}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: console
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: console}
