"""Scopes, and the combinations that routes ask for. No scope implies another."""

INGEST = "audit:ingest"
READ = "timeline:read"
WRITE = "timeline:write"
EXPORT = "timeline:export"
ADMIN = "timeline:admin"
OPERATOR = "timeline:operator"
ALL = (INGEST, READ, WRITE, EXPORT, ADMIN, OPERATOR)

# A caller needs every scope of any one of the alternatives.
Requirement = tuple[tuple[str, ...], ...]

ANONYMOUS: Requirement = ()
TO_APPEND: Requirement = ((INGEST,), (WRITE,))
TO_READ: Requirement = ((READ,),)
TO_ACKNOWLEDGE: Requirement = ((WRITE,),)
TO_EXPORT: Requirement = ((READ, EXPORT), (READ, WRITE))
TO_ADMINISTER: Requirement = ((ADMIN,),)
TO_OPERATE: Requirement = ((OPERATOR,),)
