apiVersion: v1
kind: Service
metadata: {name: timeline-ingest}
spec:
  selector: {app.kubernetes.io/name: timeline, app.kubernetes.io/component: ingest}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata: {name: timeline-query}
spec:
  selector: {app.kubernetes.io/name: timeline, app.kubernetes.io/component: query}
  ports: [{name: http, port: 80, targetPort: http}]
---
# /metrics and /health stay inside the cluster. components/gateway-api has the same paths.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: timeline}
spec:
  ingressClassName: traefik  # One of those that `kubectl get ingressclass` lists.
  tls: [{hosts: [timeline.example.com], secretName: timeline-tls}]
  rules:
    - host: timeline.example.com
      http:
        paths:
          - {path: /api/v1/audit/ingest, pathType: Prefix, backend: &ingest {service: {name: timeline-ingest, port: {name: http}}}}
          - {path: /api/v1/timeline/events, pathType: Exact, backend: *ingest}
          - {path: /api, pathType: Prefix, backend: &query {service: {name: timeline-query, port: {name: http}}}}
          - {path: /timeline, pathType: Prefix, backend: *query}
          - {path: /console, pathType: Prefix, backend: *query}
          - {path: /auth, pathType: Prefix, backend: *query}
          - {path: /doctor, pathType: Prefix, backend: *query}
          - {path: /, pathType: Exact, backend: *query}
---
# Label the namespaces of your ingress controller and your producers `timeline-access: api`, and that of Prometheus
# `timeline-access: metrics`.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: timeline}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: timeline}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {timeline-access: metrics}}}]
      ports: [{port: http}]
  egress:
    # DNS; the token issuer and Findings; NATS; OTLP; PostgreSQL.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}, {port: 4222}, {port: 4318}, {port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: timeline-api}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: timeline}
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [ingest, query]}]
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {timeline-access: api}}}]
      ports: [{port: http}]
---
# The connectors worker alone reaches public addresses on any port, and a mail server. Add the networks that
# TIMELINE_OUTBOUND_ALLOW names.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: timeline-connectors}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: timeline, app.kubernetes.io/component: connectors}}
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}
        - ipBlock: {cidr: "2000::/3"}
    - ports: [{port: 465}, {port: 587}]
    # The agent of EKS Pod Identity. The node's own metadata service is at another address.
    - to: [{ipBlock: {cidr: 169.254.170.23/32}}, {ipBlock: {cidr: "fd00:ec2::23/128"}}]
      ports: [{port: 80}]
