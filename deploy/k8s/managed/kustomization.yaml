# For a PostgreSQL and a NATS cluster that you already have. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: timeline
resources: [../base]
# components: [../components/gateway-api]  # Or ../components/ingress-nginx.
images:
  - {name: timeline, newName: registry.example.com/timeline, newTag: 0.3.0}
configMapGenerator:
  - name: timeline
    behavior: merge
    literals:
      - TIMELINE_JWT_ISSUER=https://issuer.example.com
      - TIMELINE_PUBLIC_URL=https://timeline.example.com
      # For people to sign in there (docs/access.md), with `oidc-client-secret` in the secret `timeline`:
      # - TIMELINE_OIDC_CLIENT_ID=timeline
      # - TIMELINE_OIDC_CLIENT_SECRET_FILE=/secrets/timeline/oidc-client-secret
      - TIMELINE_STREAM_REPLICAS=3
