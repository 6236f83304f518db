"""`timeline secrets`."""

import json
import secrets
from pathlib import Path

import click
from yarl import URL

from timeline_chain.keys import SigningKey
from timeline_cli.private_files import read_or_create


@click.command("secrets")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", required=True, help="The log's name, such as audit.example.com. Every checkpoint carries it.")
def command(folder: Path, name: str) -> None:
    """Make the secrets of the Compose file or the standalone overlay, and print the verifier key.

    FOLDER gets `timeline`, `postgres` and `nats`, each with what only that part may see. A file that exists is kept.
    """
    try:
        click.echo(_fill(folder, name).verifier)
    except ValueError as error:
        raise click.ClickException(f"--name, or the signing key in {folder}: {error}.") from None
    except OSError as error:
        raise click.ClickException(f"Cannot write {error.filename}: {error.strerror}.") from None


def _fill(folder: Path, name: str) -> SigningKey:
    folder.mkdir(0o700, exist_ok=True)
    ours, postgres, nats = parts = [folder / part for part in ("timeline", "postgres", "nats")]
    for part in parts:
        part.mkdir(exist_ok=True)
    key = SigningKey.parse(read_or_create(ours / "signing.key", SigningKey.generate(name).secret_text))
    read_or_create(ours / "token.secret", secrets.token_hex)
    read_or_create(ours / "connector.key", secrets.token_hex)
    database = read_or_create(
        ours / "database-url", lambda: f"postgresql://timeline:{secrets.token_hex()}@postgres/timeline"
    )
    broker = read_or_create(ours / "nats-url", lambda: f"nats://timeline:{secrets.token_hex()}@nats:4222")
    role = f"CREATE ROLE timeline LOGIN PASSWORD '{URL(database).password}'; CREATE DATABASE timeline OWNER timeline;"
    users = json.dumps([{"user": "timeline", "password": URL(broker).password}])
    for path, text in (
        (postgres / "password", secrets.token_hex()),
        (postgres / "timeline.sql", role),
        (nats / "users.conf", f"authorization {{ users: {users} }}"),
    ):
        read_or_create(path, text.__str__)
        path.chmod(0o644)  # Each server reads its own as another user.
    return key
