"""The keys that settings give. The database is never asked which to trust."""

from pathlib import Path

from timeline_chain.checkpoints import open_checkpoint
from timeline_chain.keys import Keyring, SigningKey, VerifierKey
from timeline_chain.notes import BadNote, UnknownKey
from timeline_runtime.settings import Settings, StartupError
from timeline_store.database import Database
from timeline_store.log.installation import sample_checkpoints


def read_setting_file(path: Path, setting: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise StartupError(f"{setting}: cannot read {path}: {error.strerror}.") from None


def load_keyring(settings: Settings) -> Keyring:
    try:
        signer = SigningKey.parse(read_setting_file(settings.signing_key_file, "TIMELINE_SIGNING_KEY_FILE").decode())
    except ValueError as error:
        raise StartupError(f"TIMELINE_SIGNING_KEY_FILE: {error}.") from None
    try:
        return Keyring(signer, [VerifierKey.parse(text) for text in settings.trusted_keys])
    except ValueError as error:
        raise StartupError(f"TIMELINE_TRUSTED_KEYS: {error}.") from None


async def refuse_wrong_keys(db: Database, keyring: Keyring) -> None:
    """Stop if the heads are all by strangers. One forged head must not keep the other tenants from being served."""
    async with db.reading() as conn:
        notes = await sample_checkpoints(conn)
    strangers = []
    for note in notes:
        try:
            open_checkpoint(note, keyring.trusted)
        except UnknownKey as error:
            strangers.append(error)
        except BadNote:
            continue
        else:
            return
    if strangers:
        raise StartupError(
            f"These are the wrong keys for this database's log: {strangers[0]}. "
            "Check TIMELINE_SIGNING_KEY_FILE and TIMELINE_TRUSTED_KEYS."
        )
