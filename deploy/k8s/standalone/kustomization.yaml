# With a PostgreSQL and a three-node NATS of its own. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: timeline
resources: [../base, postgres.yaml, nats.yaml]
# components: [../components/gateway-api]  # Or ../components/ingress-nginx.
images:
  - {name: timeline, newName: registry.example.com/timeline, newTag: 0.3.0}
configMapGenerator:
  - name: timeline
    behavior: merge
    literals:
      - TIMELINE_JWT_ISSUER=timeline
      - TIMELINE_JWT_SECRET_FILE=/secrets/timeline/token.secret
      - TIMELINE_STREAM_REPLICAS=3
  - name: nats
    files: [nats.conf]
