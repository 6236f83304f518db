"""Scopes, and the combinations that routes ask for. No scope implies another."""

INGEST = "audit:ingest"
READ = "timeline:read"
WRITE = "timeline:write"
TRIAGE = "timeline:triage"
EXPORT = "timeline:export"
DELEGATE = "timeline:delegate"
ACCESS_LOG = "timeline:access-log"
ADMIN = "timeline:admin"
OPERATOR = "timeline:operator"
ALL = (INGEST, READ, WRITE, EXPORT, ADMIN, OPERATOR, TRIAGE, DELEGATE, ACCESS_LOG)

# A caller needs every scope of any one of the alternatives.
Requirement = tuple[tuple[str, ...], ...]

ANONYMOUS: Requirement = ()
TO_APPEND: Requirement = ((INGEST,), (WRITE,))
# An admin could make a key that appends. Uploading in their own name leaves a better record.
TO_UPLOAD: Requirement = (*TO_APPEND, (ADMIN,))
TO_READ: Requirement = ((READ,),)
TO_TRIAGE: Requirement = ((TRIAGE,), (WRITE,))
TO_ACKNOWLEDGE: Requirement = TO_TRIAGE
TO_DELEGATE: Requirement = ((DELEGATE,), (ADMIN,))
TO_EXPORT: Requirement = ((READ, EXPORT), (READ, WRITE))
# Saving appends to the log, which a credential that only reads must not be able to do.
TO_SAVE_SEARCHES: Requirement = ((READ, TRIAGE), (READ, WRITE), (READ, ADMIN))
TO_ADMINISTER: Requirement = ((ADMIN,),)
TO_OPERATE: Requirement = ((OPERATOR,),)
