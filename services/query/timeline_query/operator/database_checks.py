"""The doctor's checks of PostgreSQL."""

from timeline_contracts.operations import Check
from timeline_query.operator.findings import check, listed
from timeline_runtime.probes import DatabaseProblem, database_problem
from timeline_store.database import Connection, Database
from timeline_store.eventing import jobs
from timeline_store.eventing.positions import EVERYONE, RETENTION, position_of, seconds_since_move
from timeline_store.log.installation import oldest_log_age
from timeline_store.log.partitions import missing_months
from timeline_store.schema import SchemaError, known_migrations, pending_migrations

_SERVER = """
    SELECT current_setting('server_version') AS version, pg_is_in_recovery() AS standby,
           'off' IN (current_setting('fsync'), current_setting('full_page_writes')) AS unsafe,
           rolsuper OR rolbypassrls AS privileged
    FROM pg_roles WHERE rolname = current_user
"""
_NOT_CHECKED = "Storage and the tenants were not checked."
_CANNOT_STORE: dict[DatabaseProblem, tuple[str, str]] = {
    "database_full": ("Its disk is full, so events are refused.", "Make room. Nothing needs a restart."),
    "database_read_only": (
        "It is read-only, so events are refused.",
        "Promote it if it is a standby. A hosted server also turns read-only when its disk is nearly full.",
    ),
    "database_not_committing": (
        "It answers, but did not commit a small write in time.",
        "Check its load, its disk, and any synchronous standby.",
    ),
    "database_unavailable": ("It has stopped answering.", "Check that PostgreSQL runs."),
}


async def database_checks(db: Database) -> list[Check]:
    async with db.alone() as conn:  # A transaction for reading needs the schema, which may be missing.
        server, migrations, partitions = await _server(conn), await _migrations(conn), await _partitions(conn)
    if migrations.status != "healthy":
        return [server, migrations, partitions]
    return [server, await _storage(db), migrations, partitions]


async def _storage(db: Database) -> Check:
    if problem := await database_problem(db):
        return check("storage", "", ("unhealthy", *_CANNOT_STORE[problem]))
    return check("storage", "PostgreSQL has just committed a write. A client cannot see how much room is left.")


async def _server(conn: Connection) -> Check:
    [(version, standby, unsafe, privileged)] = await conn.fetch(_SERVER)
    return check(
        "database",
        f"PostgreSQL {version} is a primary, and is set to flush its commits.",
        ("unhealthy", "It is a standby." * standby, "Point TIMELINE_DATABASE_URL to the primary."),
        ("unhealthy", "A crash can lose acknowledged events." * unsafe, "Turn on fsync and full_page_writes."),
        ("degraded", "The role bypasses row-level security." * privileged, "Connect as an ordinary role."),
    )


async def _migrations(conn: Connection) -> Check:
    try:
        pending = [migration.name for migration in await pending_migrations(conn, known_migrations())]
    except SchemaError as error:
        return check(
            "migrations", "", ("unhealthy", f"{error} {_NOT_CHECKED}", "Run the release that migrated this database.")
        )
    finding = f"Not applied: {', '.join(pending)}. {_NOT_CHECKED}" * bool(pending)
    return check("migrations", "The schema is up to date.", ("unhealthy", finding, "Run `timeline migrate`."))


async def _partitions(conn: Connection) -> Check:
    missing = await missing_months(conn)
    finding = f"No partition for {', '.join(missing)}." * bool(missing)
    return check(
        "partitions", "This month and the next two exist.", ("degraded", finding, "Run `timeline retention run`.")
    )


async def last_cycle(db: Database) -> tuple[float | None, str | None]:
    """Return the seconds since the last retention cycle ended, and its problem outside any tenant.

    If there has been no cycle, the seconds count from the first event.
    """
    async with db.reading() as conn:
        age = await seconds_since_move(conn, RETENTION, EVERYONE) or await oldest_log_age(conn)
        return age, (await position_of(conn, RETENTION, EVERYONE)).stall


async def jobs_check(conn: Connection) -> Check:
    found = [f"{tenant} ({kind} {job_id}: {code})" for tenant, kind, job_id, code in await jobs.failing(conn)]
    remedy = "`timeline jobs list` and the worker's log say why. Each is tried again until `timeline jobs cancel`."
    return check("jobs", "No job keeps failing.", ("unhealthy", listed("Jobs that keep failing", found), remedy))
