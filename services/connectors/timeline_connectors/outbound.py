"""The only way out: HTTP requests that the guard judges as they connect, with bounded replies and no redirects."""

import socket
import ssl
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from importlib.metadata import version
from io import BytesIO
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from timeline_connectors.failures import Failure
from timeline_contracts.times import now
from timeline_runtime.connectors.guard import Network, objection
from timeline_runtime.settings import StartupError

_REPLY_BYTES = 64 * 1024
_CONNECT_SECONDS = 10


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    """Cut off at the request's `max_bytes`."""

    @property
    def retry_after(self) -> float | None:
        """The seconds that `Retry-After` asks for, whether it gives a number or a date."""
        text = self.headers.get("Retry-After", "").strip()
        with suppress(ValueError, TypeError, OverflowError):
            return float(text) if text.isdecimal() else (parsedate_to_datetime(text) - now()).total_seconds()
        return None


class Trust(NamedTuple):
    """What one connector expects of its server's certificate. The certificate is checked in any case."""

    server_name: str | None = None
    """The name that it must have, in place of the address's host."""
    authority: str | None = None
    """The certificates, in PEM, that must have signed it, in place of the system's and the operator's."""


_USUAL_TRUST = Trust()


@lru_cache(maxsize=256)
def _trusting_only(authority: str) -> ssl.SSLContext:
    """Make a context without the strict checks of `create_default_context`, which a vendor's old certificate fails.

    Connections are pooled by context, so the same authority must give the same one.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=authority)
    return context


class _NotAllowed(OSError):
    """The guard's objection. It does not name the address, which would tell a tenant of the operator's network."""


class Outbound:
    """Makes connectors' HTTP requests. Whatever keeps a reply from arriving is raised as a `Failure`, in words."""

    def __init__(self, allowed: Sequence[Network], ca_file: Path | None, seconds: float) -> None:
        """`allowed` are the private networks that may be reached, and `seconds` is the time for one request."""
        self._allowed, self._ca_file, self._seconds = allowed, ca_file, seconds
        self._sessions: dict[str, aiohttp.ClientSession] = {}
        self._tls: ssl.SSLContext | None = None
        self._is_closed = False
        if ca_file:
            self.tls()  # So that a wrong file stops the start.

    def tls(self) -> ssl.SSLContext:
        """Return the context that trusts the system's authorities, and the operator's own."""
        if self._tls is None:
            self._tls = ssl.create_default_context()
            if path := self._ca_file:
                try:
                    self._tls.load_verify_locations(path)
                except OSError as error:
                    raise StartupError(f"TIMELINE_OUTBOUND_CA_FILE: cannot use {path}: {error.strerror}.") from None
        return self._tls

    async def close(self) -> None:
        self._is_closed = True
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def request(
        self,
        method: str,
        url: str | URL,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        max_bytes: int = _REPLY_BYTES,
        trust: Trust = _USUAL_TRUST,
    ) -> Reply:
        async with self.stream(method, url, headers, body, seconds=self._seconds, trust=trust) as response:
            content = bytearray()
            while len(content) < max_bytes and (piece := await response.content.read(max_bytes - len(content))):
                content += piece
            return Reply(response.status, response.headers, bytes(content))

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        url: str | URL,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        seconds: float,
        trust: Trust = _USUAL_TRUST,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Open a reply whose body the caller reads, and bounds, itself. All of it may take `seconds`."""
        try:
            url = URL(url)
        except ValueError:
            raise Failure("The address cannot be read.") from None
        # A path may be a secret, so messages name the host alone, and never quote a library's error.
        host, silence = url.host, self._seconds
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS, sock_read=silence)
        try:
            async with self._session(url.scheme).request(
                method,
                url,
                headers=headers,
                data=body and BytesIO(body),
                allow_redirects=False,
                timeout=timeout,
                ssl=_trusting_only(trust.authority) if trust.authority else True,
                server_hostname=trust.server_name if url.scheme == "https" else None,
            ) as response:
                yield response
        except TimeoutError:
            raise Failure(f"{host} did not answer in time.") from None
        except aiohttp.ClientConnectorCertificateError as error:
            why = getattr(error.certificate_error, "verify_message", "it does not verify")
            raise Failure(f"The certificate of {host} is not trusted: {why}.") from None
        except aiohttp.ClientSSLError:
            raise Failure(f"{host} did not complete a TLS handshake. Does it speak https on this port?") from None
        except aiohttp.ClientConnectorDNSError:
            raise Failure(f"The name {host} was not found.") from None
        except aiohttp.ClientConnectorError as error:
            if isinstance(error.os_error, _NotAllowed):
                raise Failure(f"{host} {error.os_error}.") from None
            raise Failure(f"Nothing accepts connections at {host}, port {url.port}.") from None
        except (aiohttp.InvalidURL, UnicodeError):
            raise Failure(f"{host} cannot be used as a host.") from None
        except aiohttp.ClientError:
            raise Failure(f"{host} broke the connection, or did not answer in HTTP.") from None

    def _session(self, scheme: str) -> aiohttp.ClientSession:
        """Each scheme has its own connections, because the guard's decision depends on it."""
        if self._is_closed:  # Work that is about to be cancelled would open a session that nobody closes.
            raise Failure("The worker is stopping.")
        if scheme not in self._sessions:
            self._sessions[scheme] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, ssl=self.tls(), socket_factory=partial(self._socket, scheme)),
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                headers={"User-Agent": f"timeline/{version('timeline-audit')}", "Accept-Encoding": "identity"},
            )
        return self._sessions[scheme]

    def _socket(self, scheme: str, resolved: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (address, *_) = resolved
        if why := objection(ip_address(address), scheme, self._allowed):
            raise _NotAllowed(why)
        return socket.socket(family, kind, protocol)
