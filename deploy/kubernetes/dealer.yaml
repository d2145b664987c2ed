apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: dealer
spec:
  replicas: 2
  serviceName: dealer-metrics
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: dealer}
  template:
    metadata:
      labels: {app: dealer, tier: service}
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
            matchLabels: {app: dealer}
      containers:
        - name: dealer
          image: croupier
          args: [serve, dealer]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: dealer-variables}
          env:
            - name: CROUPIER_POSTGRES_DSN
              value: postgresql://croupier_dealer@postgres-rw:5432/croupier
            - {name: CROUPIER_ARCHIVE, value: /archive}
            - {name: CROUPIER_GRPC, value: "0.0.0.0:7461"}
            - {name: CROUPIER_SEEDS, value: /seeds}
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - {name: CROUPIER_ADVERTISE, value: "$(POD).dealers.$(FLOOR_HOST):7461"}
          ports:
            - {name: grpc, containerPort: 7461}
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
            requests: {cpu: "1", memory: 512Mi}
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
          secret: {secretName: dealer-files, defaultMode: 0440}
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
  name: dealer
spec:
  selector: {app: dealer}
  ports:
    - {name: grpc, port: 7461, targetPort: grpc}
---
# One for each replica: a dealer sends a terminal on to the table's own dealer, which may hold
# tables a moment before it is ready.
apiVersion: v1
kind: Service
metadata:
  name: dealer-0
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: dealer-0}
  ports:
    - {name: grpc, port: 7461, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: dealer-1
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
  publishNotReadyAddresses: true
  selector: {statefulset.kubernetes.io/pod-name: dealer-1}
  ports:
    - {name: grpc, port: 7461, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: dealer-metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: dealer}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dealer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: dealer}
