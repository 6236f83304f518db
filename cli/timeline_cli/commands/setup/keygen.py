"""`timeline keygen`."""

from pathlib import Path

import click

from timeline_chain.keys import SigningKey
from timeline_cli.private_files import create_private


@click.command("keygen")
@click.argument("file", type=click.Path(path_type=Path), default="signing.key")
@click.option("--name", required=True, help="The log's name, such as audit.example.com. Every checkpoint carries it.")
def command(file: Path, name: str) -> None:
    """Make a signing key, and print its verifier key.

    The signing key goes to FILE (default: signing.key), for TIMELINE_SIGNING_KEY_FILE. The verifier key is public.
    """
    try:
        key = SigningKey.generate(name)
        create_private(file, key.secret_text() + "\n")
    except ValueError as error:
        raise click.ClickException(f"--name {name!r}: {error}, and cannot be empty.") from None
    except FileExistsError:
        raise click.ClickException(f"{file} exists, and a key is never overwritten. Name another file.") from None
    except OSError as error:
        raise click.ClickException(f"Cannot write {file}: {error.strerror}.") from None
    click.echo(f"The signing key is in {file}. Back it up, apart from the database. Its verifier key:", err=True)
    click.echo(str(key.verifier))
