# For each rule, what fires it, and the change that makes it a near miss. test_rules_fire.py explains the notation.
anonymous_access:
  fires: {call: list secrets, user.username: 'system:anonymous'}
  misses: {responseStatus.code: 403}
everyone_granted_role:
  fires: {call: create clusterrolebindings, requestObject: {subjects: [{name: 'system:anonymous'}], roleRef: {name: cluster-admin}}}
  misses: {requestObject.subjects: [{name: developers}]}
role_allows_everything:
  fires: {call: create clusterroles, requestObject.rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]}
  misses: {requestObject.rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get]}]}
  also_misses:
    - requestObject.rules:
        - {apiGroups: ['*'], resources: ['*'], verbs: [get]}
        - {apiGroups: [example.com], resources: [widgets], verbs: ['*']}
shell_in_new_namespace:
  fires: {call: create pods, objectRef.subresource: exec, responseStatus.code: 101}
  misses: {objectRef.subresource: log}
token_read_from_pod:
  fires: {call: create pods, objectRef.subresource: exec, requestURI: '/exec?command=cat&command=%2Fvar%2Frun%2Fsecrets%2Fkubernetes.io%2Fserviceaccount%2Ftoken'}
  misses: {requestURI: '/exec?command=ls'}
privileged_workload:
  fires: {call: create pods, requestObject.spec.containers: [{securityContext: {privileged: true}}]}
  misses: {user.username: 'system:serviceaccount:kube-system:daemon-set-controller'}
node_files_mounted:
  fires: {call: create pods, requestObject.spec.volumes: [{hostPath: {path: /}}]}
  misses: {requestObject.spec.volumes: [{hostPath: {path: /var/log}}]}
debug_container_added:
  fires: {call: patch pods, objectRef.subresource: ephemeralcontainers}
  misses: {objectRef.subresource: status}
kubelet_reached_by_proxy:
  fires: {call: get nodes, objectRef.subresource: proxy, requestURI: /api/v1/nodes/a/proxy/run/shop/web/app}
  misses: {requestURI: /api/v1/nodes/a/proxy/metrics/cadvisor}
system_workload_by_new_identity:
  fires: {call: create pods, objectRef.namespace: kube-system}
  misses: {objectRef.namespace: shop}
lasting_workload_by_new_identity:
  fires: {call: create cronjobs}
  misses: {call: create jobs}
admission_webhook_changed:
  fires: {call: create mutatingwebhookconfigurations}
  misses: {call: patch mutatingwebhookconfigurations}
client_certificate_requested:
  fires: {call: create certificatesigningrequests, requestObject.spec.signerName: kubernetes.io/kube-apiserver-client}
  misses: {requestObject.spec.signerName: kubernetes.io/kube-apiserver-client-kubelet}
long_lived_token_issued:
  fires: {call: create serviceaccounts, objectRef.subresource: token, requestObject.spec.expirationSeconds: 31536000}
  misses: {requestObject.spec.expirationSeconds: 3607}
eks_access_map_changed:
  fires: {call: update configmaps, objectRef: {namespace: kube-system, name: aws-auth}}
  misses: {objectRef.name: cluster-autoscaler-status}
new_impersonation:
  fires: {call: get pods, impersonatedUser.username: admin}
  misses: {impersonatedUser: null}
events_deleted:
  fires: {call: delete events}
  misses: {user.username: 'system:serviceaccount:kube-system:namespace-controller'}
pod_security_lifted:
  fires: {call: patch namespaces, requestObject.metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}}
  misses: {requestObject.metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}
all_secrets_listed:
  fires: {call: list secrets, objectRef.namespace: null}
  misses: {objectRef.namespace: shop}
service_account_explores:
  fires: {call: create selfsubjectrulesreviews, user.username: 'system:serviceaccount:shop:web'}
  misses: {user.username: ada}
resources_probed:
  fires: {times: 6, call: list kind$n, responseStatus.code: 403}
  misses: {call: list pods}
node_port_opened:
  fires: {call: create services, requestObject.spec.type: NodePort}
  misses: {requestObject.spec.type: ClusterIP}
miner_started:
  fires: {call: create pods, requestObject.spec.containers: [{args: ['stratum+tcp://pool.example:3333']}]}
  misses: {requestObject.spec.containers: [{image: data-miner}]}
many_volumes_deleted:
  fires: {call: delete namespaces, times: 10}
  misses: {times: 9}
