"""TLS, to the broker and for the service's own port. That to PostgreSQL is set in its URL."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from timeline_runtime.settings import Settings, StartupError


@contextmanager
def _reading(settings: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(f"{settings}: cannot use it: {error.strerror}.") from None


def broker_tls(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.nats_ca_file or settings.nats_cert_file or "tls://" in settings.nats_url.get_secret_value()):
        return None
    with _reading("TIMELINE_NATS_CA_FILE"):
        context = ssl.create_default_context(cafile=settings.nats_ca_file)
    if settings.nats_cert_file:
        with _reading("TIMELINE_NATS_CERT_FILE or TIMELINE_NATS_KEY_FILE"):
            context.load_cert_chain(settings.nats_cert_file, settings.nats_key_file)
    return context


def broker_credentials(settings: Settings) -> str | None:
    if not settings.nats_credentials_file:
        return None
    if not find_spec("nkeys"):
        raise StartupError("TIMELINE_NATS_CREDENTIALS_FILE needs the extra: pip install 'timeline-audit[nkeys]'.")
    with _reading("TIMELINE_NATS_CREDENTIALS_FILE"):
        settings.nats_credentials_file.read_bytes()
    return str(settings.nats_credentials_file)


def server_tls(settings: Settings) -> ssl.SSLContext | None:
    if not settings.tls_cert_file:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with _reading("TIMELINE_TLS_CERT_FILE or TIMELINE_TLS_KEY_FILE"):
        context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file)
    return context
