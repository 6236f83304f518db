# For each rule, what fires it, and the change that makes it a near miss. test_rules_fire.py explains the notation.
activity_from_new_country:
  fires: {call: git.clone, actor_location.country_code: IS}
  misses: {actor: 'deploy[bot]'}
recovery_code_used:
  fires: {call: org.recovery_code_used}
  misses: {call: org.sso_response}
runner_registered:
  fires: {call: repo.register_self_hosted_runner}
  misses: {call: org.self_hosted_runner_online}
owner_added:
  fires: {call: org.update_member, permission: admin}
  misses: {permission: read}
outside_collaborator_added:
  fires: {call: org.add_outside_collaborator}
  misses: {call: org.remove_outside_collaborator}
app_authorised:
  fires: {call: integration_installation.create}
  misses: {call: org.oauth_app_access_requested}
deploy_key_can_write:
  fires: {call: public_key.create, read_only: 'false'}
  misses: {read_only: 'true'}
ssh_authority_added:
  fires: {call: ssh_certificate_authority.create}
  misses: {call: ssh_certificate_authority.destroy}
sign_in_weakened:
  fires: {call: org.disable_two_factor_requirement}
  misses: {call: org.enable_two_factor_requirement}
access_limits_lifted:
  fires: {call: ip_allow_list.disable}
  misses: {call: ip_allow_list.enable}
branch_protection_removed:
  fires: {call: protected_branch.destroy}
  misses: {call: protected_branch.create}
branch_protection_bypassed:
  fires: {call: protected_branch.policy_override}
  misses: {call: protected_branch.rejected_ref_update}
scanning_disabled:
  fires: {call: secret_scanning.disable}
  misses: {call: repository_secret_scanning.enable}
audit_stream_changed:
  fires: {call: audit_log_streaming.update}
  misses: {call: audit_log_streaming.check}
workflow_runs_deleted:
  fires: {call: workflows.delete_workflow_run, times: 3}
  misses: {times: 2}
secret_pushed:
  fires: {call: secret_scanning_alert.create}
  misses: {call: secret_scanning_alert.resolve}
many_repositories_fetched:
  fires: {call: git.clone, times: 20, repo: acme/r$n}
  misses: {repo: acme/shop}
repository_made_public:
  fires: {call: repo.access, visibility: public}
  misses: {visibility: internal}
repository_transferred:
  fires: {call: repo.transfer_outgoing}
  misses: {call: repo.rename}
private_forks_allowed:
  fires: {call: private_repository_forking.enable}
  misses: {call: private_repository_forking.disable}
webhook_to_new_address:
  fires: {call: hook.create, config.url: 'https://hooks.example.net/a'}
  misses: {call: hook.destroy}
many_repositories_deleted:
  fires: {call: repo.destroy, times: 3, repo: acme/r$n}
  misses: {times: 2}
many_members_removed:
  fires: {call: org.remove_member, times: 10, user: user$n}
  misses: {times: 9}
