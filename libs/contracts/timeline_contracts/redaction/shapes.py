"""Secrets that show by their own shape, or by their place in a URL or in a well-known command.

Every pattern takes time linear in the text: it starts at a literal, and its repeats are possessive or bounded.
"""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from timeline_contracts.redaction.names import Holds, is_secret

Span = tuple[int, int]


class _Shape(NamedTuple):
    hints: list[str]
    """The pattern is tried only on a text that has one of these, in any letter case."""
    pattern: re.Pattern[str]
    """Its last group that matched is the secret."""
    held: Holds


def _shape(hints: str, pattern: str, held: Holds = Holds.PASSWORD) -> _Shape:
    return _Shape(hints.split(), re.compile(pattern, re.ASCII), held)


def _prefixed(prefixes: str, least: int, alphabet: str = r"\w-") -> _Shape:
    """Describe a credential that begins with its issuer's prefix. The prefix stays, and tells what to revoke."""
    start = "|".join(map(re.escape, prefixes.split()))
    return _shape(prefixes.lower(), rf"(?<![A-Za-z0-9])(?:{start})([{alphabet}]{{{least},}}+)", Holds.RANDOM)


_ARGUMENT = r"""(?:'([^'\n]{1,256}+)'|"([^"\n$`]{1,256}+)"|([^\s'"`;|&$\\-][^\s'"`;|]*+))"""


def _option(programs: str, option: str, argument: str = _ARGUMENT) -> _Shape:
    """Describe a short option that is a password only for these programs. It may follow up to 16 other words."""
    start = rf"(?<![\w.-])(?:{'|'.join(programs.split())})"
    return _shape(programs, rf"{start}(?:\ ++[^\s;|&]++){{0,16}}?\ ++{option}{argument}")


_SHAPES = [
    _prefixed("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- dop_v1_ shpat_ dckr_pat_ GOCSPX-", 20),
    _prefixed("sk_live_ sk_test_ rk_live_ rk_test_ whsec_", 16, r"\w+/="),
    _prefixed("xoxb- xoxp- xoxa- xoxr- xoxs- xapp- sk-ant- sk-proj- hvs. hvb.", 20),
    _prefixed("npm_ hf_ sk-", 32, "A-Za-z0-9"),
    _prefixed("AIza pypi-AgE", 35),
    _prefixed("ya29. SG. tlk_ tlv_ tls_", 40, r"\w.-"),  # The last three are Timeline's own.
    _prefixed("IQoJb3JpZ2lu FwoGZXIvYXdz", 100, "A-Za-z0-9+/="),  # The session tokens of AWS.
    _shape("eyj", r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}+)"),  # A signed JWT.
    _shape("hooks.slack.com", r"hooks\.slack\.com/services/T\w++/B\w++/(\w{16,}+)"),
    _shape("/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d++/([\w-]{32,}+)"),
    _shape("$1$ $5$ $6$ $y$ $2a$ $2b$ $2y$ $argon2", r"(\$(?:[156y]|2[aby]|argon2\w{1,2})\$[\w./$=,+]{22,}+)"),
    _shape("bearer", r"(?i:\bbearer)\ ++([\w.~+/=-]{16,}+)", Holds.RANDOM),
    # The password runs to the last @ before the path, since people do not escape the ones in it.
    _shape("://", r"""://[^\s/:?#"'<>]*+:((?:[^\s/@"'<>]*+@(?=[^\s/@"'<>,;&?]*+@))*+[^\s/@"'<>]++)@"""),
    _shape("://", r"""://([\w-]{20,}+)@""", Holds.RANDOM),
    _shape("sig= signature=", r"[?&](?i:sig|(?:x-\w{1,8}-)?signature)=([\w%+/=.~-]{16,}+)"),
    _shape("code=", r"[?&]code=([\w/=.~-]{20,}+)", Holds.RANDOM),
    _shape("identified password", r"(?i:\b(?:identified(?:\ with\ \w++)?\ by|password))\ ++'([^'\n]{1,256}+)'"),
    _option("mysql mysqldump mysqladmin mariadb", r"-p(?!\d++:\d)"),
    _shape("sshpass", rf"\bsshpass\ ++-p\ *+{_ARGUMENT}"),
    _option("useradd usermod mongo mongosh mongodump", r"-p\ ++(?!\d++:\d)"),
    _shape("login", rf"\b(?:docker|podman|az|oc|registry)\ login(?:\ ++[^\s;|&]++){{0,16}}?\ ++-p\ *+{_ARGUMENT}"),
    _option("redis-cli", r"-a\ ++"),
    _option("sqlcmd", r"-P\ *+"),
    _option("ldapsearch ldapmodify ldapadd", r"-w\ ++"),
    _option("curl", r"(?:-u\ *+|--user[ =])", r"""['"]?[^\s:'"]*+:([^\s'"`;|]++)"""),
    _option("smbclient rpcclient", r"(?:-U\ *+|--user[ =])", r"""['"]?[^\s%'"]++%([^\s'"`;|]++)"""),
    _option("zip unzip", r"-P\ ++"),
    _option("openssl", r"-pass(?:in|out|word)?\ ++pass:"),
    _shape("htpasswd", rf"\bhtpasswd\ ++-[cBms]{{0,3}}+b[cBms]{{0,3}}+(?:\ ++[^\s;|&-][^\s;|&]*+){{2}}\ ++{_ARGUMENT}"),
    _shape("securestring", rf"ConvertTo-SecureString\ ++(?:-String\ ++)?{_ARGUMENT}\ ++-AsPlainText"),
    _shape(
        "securestring",
        rf"\bput-parameter(?=[^;|&\n]{{0,512}}SecureString)(?:\ ++[^\s;|&]++){{0,16}}?\ ++--value[ =]{_ARGUMENT}",
    ),
    _shape("/add", rf"(?i:\bnet\ user)\ ++[^\s/]++\ ++(?![/*]){_ARGUMENT}\ ++(?i:/add)"),
    _shape("machine", r"\bmachine\s++\S++\s++login\s++\S++\s++password\s++([^\s'\"]++)"),  # A line of .netrc.
    _shape("chpasswd", r"""\becho\ ++['"]?[\w.-]++:([^\s'"|]++)['"]?\ *+\|\ *+(?:sudo\ )?chpasswd"""),
    _shape("stdin sudo", rf"\becho\ ++{_ARGUMENT}\ *+\|\ *+(?:sudo\ -S|passwd\ --stdin|docker\ login)"),
]
HINTS = sorted({hint for shape in _SHAPES for hint in shape.hints} | {"private key", "ls0tls1crudjti"})

# Only lines of base64 are taken, so that nobody hides a command between the two markers. A line may end in `\n`
# written out, and the key may be cut short.
_BREAK = r"(?:\s|\\++[rn])"
_PRIVATE_KEY = re.compile(
    rf"""-----BEGIN\ [A-Z0-9 ]{{0,20}}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:{_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,100}}+)*+{_BREAK}*+
    ([A-Za-z0-9+/=]{{8,}}+(?:{_BREAK}++(?:[A-Za-z0-9+/=]{{16,}}+|[A-Za-z0-9+/=]++(?={_BREAK}*+(?:-----END|=))))*+)""",
    re.VERBOSE,
)
_ENCODED_PEM = re.compile(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{46,}+=*+")  # "-----BEGIN " in base64, as in a kubeconfig.


def shaped_secrets(text: str, lowered: str) -> Iterator[Span]:
    """Find these secrets in a text. `lowered` is the text in lower case."""
    for hints, pattern, held in _SHAPES:
        if any(map(lowered.__contains__, hints)):
            for match in pattern.finditer(text):
                if match.lastindex and is_secret(match[match.lastindex], held):
                    yield match.span(match.lastindex)
    if "PRIVATE KEY" in text:
        yield from (match.span(1) for match in _PRIVATE_KEY.finditer(text))
    if "LS0tLS1CRUdJTi" in text:
        for match in _ENCODED_PEM.finditer(text):
            with suppress(ValueError):
                if b"PRIVATE KEY" in base64.b64decode(match[0][:60]):
                    yield match.span()
