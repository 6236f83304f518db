# For each rule, what fires it, and the change that makes it a near miss. test_rules_fire.py explains the notation.
personal_account_granted:
  fires: {call: cloudresourcemanager SetIamPolicy, protoPayload.serviceData.policyDelta.bindingDeltas: [{action: ADD,
        role: roles/viewer, member: 'user:someone@gmail.com'}]}
  misses: {protoPayload.serviceData.policyDelta.bindingDeltas: [{action: ADD, role: roles/viewer, member: 'user:ada@example.com'}]}
  also_misses:
    - protoPayload.serviceData.policyDelta.bindingDeltas:
        - {action: REMOVE, member: 'user:someone@gmail.com'}
        - {action: ADD, member: 'user:ada@example.com'}
powerful_role_granted:
  fires: {call: cloudresourcemanager SetIamPolicy, protoPayload.serviceData.policyDelta.bindingDeltas: [{action: ADD,
        role: roles/owner}]}
  misses: {protoPayload.serviceData.policyDelta.bindingDeltas: [{action: REMOVE, role: roles/owner}]}
  also_misses:
    - protoPayload.serviceData.policyDelta.bindingDeltas:
        - {action: REMOVE, role: roles/owner}
        - {action: ADD, role: roles/viewer}
  also_fires:
    - protoPayload.serviceData.policyDelta.bindingDeltas:
        - {action: REMOVE, role: roles/viewer}
        - {action: ADD, role: roles/owner}
impersonation_granted:
  fires: {call: iam google.iam.admin.v1.SetIAMPolicy, protoPayload.serviceData.policyDelta.bindingDeltas: [{action: ADD,
        role: roles/iam.serviceAccountTokenCreator}]}
  misses: {protoPayload.serviceData.policyDelta.bindingDeltas: [{action: ADD, role: roles/iam.serviceAccountViewer}]}
  also_misses:
    - protoPayload.serviceData.policyDelta.bindingDeltas:
        - {action: REMOVE, role: roles/iam.serviceAccountTokenCreator}
        - {action: ADD, role: roles/viewer}
service_account_key_created:
  fires: {call: iam google.iam.admin.v1.CreateServiceAccountKey}
  misses: {call: iam google.iam.admin.v1.ListServiceAccountKeys}
identity_provider_changed:
  fires: {call: iam google.iam.v1.WorkloadIdentityPools.CreateWorkloadIdentityPoolProvider}
  misses: {call: iam google.iam.v1.WorkloadIdentityPools.GetWorkloadIdentityPoolProvider}
new_impersonation:
  fires: {call: iamcredentials GenerateAccessToken, resource.labels.email_id: deploy@shop.iam.gserviceaccount.com}
  misses: {protoPayload.status.code: 7}
startup_script_changed:
  fires: {call: compute v1.compute.instances.setMetadata, protoPayload.metadata.instanceMetadataDelta.addedMetadataKeys: [
      startup-script]}
  misses: {protoPayload.metadata.instanceMetadataDelta.addedMetadataKeys: [team]}
  also_misses:
    - protoPayload.metadata.instanceMetadataDelta: {addedMetadataKeys: [team], deletedMetadataKeys: [startup-script]}
ssh_key_added:
  fires: {call: compute v1.compute.projects.setCommonInstanceMetadata, protoPayload.metadata.projectMetadataDelta.modifiedMetadataKeys: [
      ssh-keys]}
  misses: {protoPayload.metadata.projectMetadataDelta.modifiedMetadataKeys: [team]}
  also_misses:
    - protoPayload.metadata.projectMetadataDelta: {modifiedMetadataKeys: [team], deletedMetadataKeys: [ssh-keys]}
code_deployed_by_new_identity:
  fires: {call: cloudfunctions google.cloud.functions.v2.FunctionService.UpdateFunction}
  misses: {call: cloudfunctions google.cloud.functions.v2.FunctionService.GetFunction}
logs_diverted:
  fires: {call: logging google.logging.v2.ConfigServiceV2.UpdateSink, protoPayload.request.sink.disabled: true}
  misses: {protoPayload.request.sink.disabled: false}
data_access_logs_disabled:
  fires: {call: cloudresourcemanager SetIamPolicy, protoPayload.serviceData.policyDelta.auditConfigDeltas: [{action: REMOVE,
        logType: DATA_READ}]}
  misses: {protoPayload.serviceData.policyDelta.auditConfigDeltas: [{action: ADD, logType: DATA_READ}]}
  also_misses:
    - protoPayload.serviceData.policyDelta.auditConfigDeltas:
        - {action: ADD, logType: DATA_READ}
        - {action: REMOVE, exemptedMember: 'user:ada@example.com'}
  also_fires:
    - protoPayload.serviceData.policyDelta.auditConfigDeltas:
        - {action: REMOVE, logType: DATA_READ}
        - {action: REMOVE, exemptedMember: 'user:ada@example.com'}
guardrail_removed:
  fires: {call: orgpolicy google.cloud.orgpolicy.v2.OrgPolicy.DeletePolicy}
  misses: {call: orgpolicy google.cloud.orgpolicy.v2.OrgPolicy.GetPolicy}
admin_port_opened:
  fires: {call: compute v1.compute.firewalls.insert, protoPayload.request: {sourceRanges: [0.0.0.0/0], alloweds: [
        {IPProtocol: tcp, ports: ['22']}]}}
  misses: {protoPayload.request.alloweds: [{IPProtocol: tcp, ports: ['443']}]}
  also_misses:
    - protoPayload.request.alloweds:
        - {IPProtocol: tcp, ports: ['443']}
        - {IPProtocol: udp, ports: ['22']}
  also_fires:
    - protoPayload.request.alloweds:
        - {IPProtocol: tcp}
        - {IPProtocol: udp, ports: ['53']}
many_new_secrets_read:
  fires: {times: 10, call: secretmanager google.cloud.secretmanager.v1.SecretManagerService.AccessSecretVersion, protoPayload.resourceName: secrets/s$n}
  misses: {protoPayload.resourceName: secrets/database}
traffic_mirrored:
  fires: {call: compute v1.compute.packetMirrorings.insert}
  misses: {call: compute v1.compute.packetMirrorings.list}
permissions_probed:
  fires: {times: 6, call: service$n List, protoPayload.status.code: 7}
  misses: {call: storage List}
resource_made_public:
  fires: {call: storage storage.setIamPermissions, protoPayload.serviceData.policyDelta.bindingDeltas: [{action: ADD,
        member: allUsers}]}
  misses: {protoPayload.serviceData.policyDelta.bindingDeltas: [{action: REMOVE, member: allUsers}]}
  also_misses:
    - protoPayload.serviceData.policyDelta.bindingDeltas:
        - {action: REMOVE, member: allUsers}
        - {action: ADD, member: 'group:staff@example.com'}
disk_shared:
  fires: {call: compute v1.compute.snapshots.setIamPolicy}
  misses: {call: compute v1.compute.snapshots.getIamPolicy}
database_exported:
  fires: {call: cloudsql cloudsql.instances.export}
  misses: {call: cloudsql cloudsql.instances.get}
gpu_instance_requested:
  fires: {call: compute v1.compute.instances.insert, protoPayload.request.machineType: zones/a/machineTypes/a2-highgpu-8g}
  misses: {protoPayload.request.machineType: zones/a/machineTypes/e2-small}
  also_misses: [protoPayload.request: {machineType: e2-small, guestAccelerators: []}]
key_or_project_destroyed:
  fires: {call: cloudkms DestroyCryptoKeyVersion}
  misses: {call: cloudkms RestoreCryptoKeyVersion}
many_stores_deleted:
  fires: {times: 5, call: storage storage.buckets.delete, protoPayload.resourceName: buckets/b$n}
  misses: {call: storage storage.objects.delete}
