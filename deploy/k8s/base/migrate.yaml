apiVersion: batch/v1
kind: Job
metadata: {name: timeline-migrate}
spec:
  backoffLimit: 12
  ttlSecondsAfterFinished: 60  # A Job cannot be changed, so it must be gone before the next release is applied.
  template:
    metadata:
      labels: {app.kubernetes.io/name: timeline, app.kubernetes.io/component: migrate}
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: timeline
          image: timeline
          args: [migrate]
          envFrom: [{configMapRef: {name: timeline}}]
          volumeMounts: [{name: secrets, mountPath: /secrets/timeline, readOnly: true}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: secrets
          secret: {secretName: timeline, defaultMode: 288}  # 0440
