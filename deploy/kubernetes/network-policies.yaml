# Nothing comes in but what is listed below. Pods may call only this namespace, and DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: closed
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector: {}
    # At any address, since a resolver on the node itself is not a pod that a selector can name.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
# Private networks only. Each load balancer has the same ranges, since it may hide a caller's address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: terminals
spec:
  podSelector:
    matchExpressions:
      - {key: app, operator: In, values: [console, dealer, wallet, auditor]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
        - ipBlock: {cidr: 10.0.0.0/8}
        - ipBlock: {cidr: 172.16.0.0/12}
        - ipBlock: {cidr: 192.168.0.0/16}
      ports: [{port: 7460}, {port: 7461}, {port: 7462}, {port: 7464}]
---
# The archiver copies its files to the bucket.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: archiver
spec:
  podSelector:
    matchLabels: {app: archiver}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
---
# The console follows the dealers' advertised addresses, which are outside the cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: console
spec:
  podSelector:
    matchLabels: {app: console}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 7461}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: evaluator
spec:
  podSelector:
    matchLabels: {app: evaluator}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: dealer}
        - podSelector:
            matchLabels: {app: console}
      ports: [{port: 7463}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: metrics
spec:
  podSelector:
    matchLabels: {tier: service}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: prometheus}
      ports: [{port: 9464}]
---
# The services may send spans to a collector in a namespace with this label.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: traces
spec:
  podSelector:
    matchLabels: {tier: service}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {croupier-traces: allowed}
      ports: [{port: 4317}, {port: 4318}]
---
# Outsiders come from a namespace with this label, and log in as `live` or `replay`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app: nats}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {tier: service}
        - podSelector:
            matchLabels: {app: archiver}
        - namespaceSelector:
            matchLabels: {croupier-events: allowed}
      ports: [{port: 4222}]
    - from:
        - podSelector:
            matchLabels: {app: nats}
      ports: [{port: 6222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {cnpg.io/cluster: postgres}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {tier: service}
        - podSelector:
            matchLabels: {app: migrate}
        - podSelector:
            matchLabels: {app: archiver}
      ports: [{port: 5432}]
    - from:
        - podSelector:
            matchLabels: {cnpg.io/cluster: postgres}
      ports: [{port: 5432}, {port: 8000}]
    - from:
        - podSelector:
            matchLabels: {app: prometheus}
      ports: [{port: 9187}]
    - from:
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app.kubernetes.io/name: cloudnative-pg}
      ports: [{port: 5432}, {port: 8000}]
  egress:
    # The Kubernetes API, from which each instance learns its part.
    - ports: [{port: 443}, {port: 6443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: prometheus
spec:
  podSelector:
    matchLabels: {app: prometheus}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: grafana}
      ports: [{port: 9090}]
