import asyncio
import stat
import time

import jwt
from yarl import URL

from tests.support.stack import ISSUER, SECRET
from timeline_chain.keys import SigningKey, VerifierKey
from timeline_cli.local.nats import Nats
from timeline_cli.local.postgres import Postgres
from timeline_contracts import subjects


def refusal(result):
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.output
    return result.stderr


def test_keygen_writes_a_private_key_and_never_overwrites_it(timeline, tmp_path):
    path = tmp_path / "signing.key"
    verifier = VerifierKey.parse(timeline("keygen", path, "--name", "audit.example.com").stdout.strip())
    secret = path.read_text()
    assert verifier.verifies(SigningKey.parse(secret).sign(b"head"), b"head")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    assert "never overwritten" in refusal(timeline("keygen", path, "--name", "audit.example.com"))
    assert "Cannot write" in refusal(timeline("keygen", tmp_path / "absent" / "key", "--name", "audit.example.com"))
    for name in ("", "two words", "a+b"):
        assert "--name" in refusal(timeline("keygen", tmp_path / "other.key", "--name", name))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], secret)


def test_token_follows_the_settings_and_says_what_is_missing(timeline):
    settings = {"TIMELINE_JWT_ISSUER": ISSUER, "TIMELINE_JWT_SECRET": SECRET}
    own = settings | {"TIMELINE_JWT_AUDIENCE": "audit", "TIMELINE_TENANT_CLAIMS": "org, tenant"}
    asked = ("token", "--tenant", "acme", "--scope", "timeline:read", "--scope", "audit:ingest")
    before = int(time.time())
    token = timeline(*asked, "--subject", "ada", "--hours", 2, **own).stdout.strip()
    claims = jwt.decode(token, SECRET, ["HS256"], audience="audit", issuer=ISSUER)
    assert (claims["org"], claims["sub"], claims["scope"]) == ("acme", "ada", "timeline:read audit:ingest")
    assert before <= claims["exp"] - 7200 <= time.time()

    assert timeline("token", "--scope", "timeline:operator", **settings).exit_code == 0
    assert "--tenant" in refusal(timeline("token", "--scope", "timeline:read", **settings))
    assert "not a tenant id" in refusal(timeline("token", "--tenant", "a.b", "--scope", "timeline:read", **settings))
    assert "TIMELINE_JWT_SECRET" in refusal(timeline(*asked, TIMELINE_JWT_ISSUER=ISSUER))
    assert "No local stack" in refusal(timeline(*asked))


async def test_migrate_makes_what_is_missing_once(timeline, new_database, shared_nats_url, broker, tmp_path):
    urls = {"TIMELINE_DATABASE_URL": await new_database("template0"), "TIMELINE_NATS_URL": shared_nats_url}

    async def migrate(**changes):
        return await asyncio.to_thread(timeline, "migrate", **urls | changes)

    first = await migrate()
    assert first.exit_code == 0, first.output
    assert "Applied " in first.stdout
    assert f"Created the stream {subjects.AUDIT_STREAM}" in first.stdout
    assert await broker.jetstream().find_stream_name_by_subject(subjects.audit_ingest("acme")) == subjects.AUDIT_STREAM
    assert (await migrate()).stdout == "The schema and the streams are up to date.\n"

    for setting, kind in (("TIMELINE_DATABASE_URL", Postgres), ("TIMELINE_NATS_URL", Nats)):
        never_started = kind(tmp_path / kind.name)
        for url in (never_started.url, str(URL(urls[setting]).with_password(never_started.password))):
            said = refusal(await migrate(**{setting: url}))
            assert setting in said
            assert never_started.password not in said
        assert setting in refusal(await migrate(**{setting: None}))
