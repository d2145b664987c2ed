apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats-peers
  # None is ready until a majority has met.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: nats}
      containers:
        - name: nats
          image: nats:2.15-alpine
          command: [nats-server, --config, /etc/nats/cluster.conf]
          envFrom:
            - secretRef: {name: nats-variables}
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: ROUTE_LOGIN
              value: '{user: route, password: "$(ROUTE_PASSWORD)"}'
            - name: ROUTES
              value: >-
                ["nats://route:$(ROUTE_PASSWORD)@nats-0.nats-peers:6222",
                "nats://route:$(ROUTE_PASSWORD)@nats-1.nats-peers:6222",
                "nats://route:$(ROUTE_PASSWORD)@nats-2.nats-peers:6222"]
          ports:
            - {name: clients, containerPort: 4222}
            - {name: routes, containerPort: 6222}
            - {name: probes, containerPort: 8222}
          readinessProbe:
            httpGet: {port: probes, path: "/healthz?js-server-only=true"}
            periodSeconds: 5
          livenessProbe:
            httpGet: {port: probes, path: "/healthz?js-enabled-only=true"}
            initialDelaySeconds: 60
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /etc/nats, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: configuration
          configMap: {name: nats}
        - name: secrets
          secret: {secretName: nats-files, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  selector: {app: nats}
  ports:
    - {name: clients, port: 4222, targetPort: clients}
---
apiVersion: v1
kind: Service
metadata:
  name: nats-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: nats}
  ports:
    - {name: routes, port: 6222, targetPort: routes}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: nats}
