"""A value hidden under encodings, as producers hide one without meaning to."""

import base64
import json
from urllib.parse import quote, quote_plus

ENCODINGS = (
    lambda text: f"https://app.example/next?to={quote(text, safe='')}&page=2",
    lambda text: f"q={quote_plus(text)}",
    lambda text: json.dumps({"value": text}),
    lambda text: "<b>{}</b>".format(
        "".join(char if char.isalnum() and char.isascii() else f"&#{ord(char)};" for char in text)
    ),
    lambda text: f"state={base64.b64encode(text.encode()).decode()}",
    lambda text: f"eyJhbGciOiJub25lIn0.{base64.urlsafe_b64encode(text.encode()).decode().rstrip('=')}.",
    lambda text: f"data {text.encode().hex()}",
    lambda text: repr(text.encode()),
)


def hidden(chance, value, depth=3):
    """Put the value into a sentence, and that under up to `depth` encodings."""
    text = f"sent to {value} today"
    for _ in range(chance.randint(0, depth)):
        text = chance.choice(ENCODINGS)(text)
    return text
