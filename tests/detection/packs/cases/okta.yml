# For each rule, what fires it, and the change that makes it a near miss. test_rules_fire.py explains the notation.
user_reported_activity:
  fires: {call: user.account.report_suspicious_activity_by_enduser}
  misses: {call: system.email.new_device_notification.sent_message}
phishing_declined:
  fires: {call: user.authentication.auth_via_mfa, outcome: {result: FAILURE, reason: FastPass declined phishing attempt}}
  misses: {outcome.reason: INVALID_CREDENTIALS}
threat_detected:
  fires: {call: security.attack.start}
  misses: {call: security.attack.end}
sign_in_through_proxy:
  fires: {call: user.session.start, securityContext: {isProxy: true, asNumber: 64500}}
  misses: {securityContext.isProxy: false}
admin_console_from_new_country:
  fires: {call: user.session.access_admin_app, client.geographicalContext.country: Iceland}
  misses: {call: user.authentication.sso}
password_spray:
  fires: {times: 10, minutes: 20, call: user.session.start, outcome.result: FAILURE, actor.alternateId: u$n@example.com}
  misses: {actor.alternateId: ada@example.com}
push_flood:
  fires: {call: system.push.send_factor_verify_push, times: 5}
  misses: {times: 4}
push_accepted_after_refusals:
  fires: [{call: user.mfa.okta_verify.deny_push}, {call: user.mfa.okta_verify.deny_push}, {call: user.mfa.okta_verify.deny_push},
    {call: user.authentication.auth_via_mfa}]
  misses: {outcome.result: FAILURE}
  also_misses: [debugContext.debugData.factor: PASSWORD_AS_FACTOR]
session_used_from_two_countries:
  fires: {call: user.authentication.sso, times: 2, authenticationContext.externalSessionId: s1, client.geographicalContext.country: Country
      $n}
  misses: {authenticationContext.externalSessionId: s$n}
app_passwords_revealed:
  fires: {call: application.user_membership.show_password, times: 3}
  misses: {times: 2}
api_token_created:
  fires: {call: system.api_token.create}
  misses: {call: system.api_token.revoke}
app_credential_added:
  fires: {call: app.oauth2.credentials.lifecycle.create}
  misses: {call: app.oauth2.token.grant}
identity_provider_changed:
  fires: {call: system.idp.lifecycle.create}
  misses: {call: system.idp.lifecycle.read_client_secret}
factors_reset:
  fires: {call: user.mfa.factor.reset_all}
  misses: {call: user.mfa.factor.update}
password_and_factors_reset:
  fires: [{call: user.account.reset_password}, {call: user.mfa.factor.deactivate}]
  misses: {target: [{id: user$n}]}
support_impersonation:
  fires: {call: user.session.impersonation.grant}
  misses: {call: user.session.impersonation.end}
admin_role_widened:
  fires: {call: iam.role.permissions.add}
  misses: {call: iam.role.permissions.delete}
authentication_weakened:
  fires: {call: policy.lifecycle.deactivate}
  misses: {call: policy.rule.activate}
defences_changed:
  fires: {call: zone.update}
  misses: {call: zone.make_blacklist}
apps_probed:
  fires: {call: app.generic.unauth_app_access_attempt, times: 3, target: [{id: app$n}]}
  misses: {target: [{id: app}]}
many_users_disabled:
  fires: {call: user.lifecycle.suspend, times: 10, target: [{id: user$n}]}
  misses: {actor.type: SystemPrincipal}
