"""A small product that shows each of its customers their own audit log: `uvicorn --app-dir examples embedded_log:app`.

It needs TIMELINE_URL, and as TIMELINE_TOKEN an API key with `audit:ingest` and `timeline:delegate`.
docs/guides/customers-log.md says how to run it.
"""

import html
import os
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Cookie, Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse

from timeline_client import Client
from timeline_contracts.filters import EventFilter

TIMELINE_URL = os.environ["TIMELINE_URL"]
timeline = Client(TIMELINE_URL, os.environ["TIMELINE_TOKEN"])

# In place of the product's own accounts and sign-in: each user, and the customer that they work for.
USERS = {"ann": "blue-bakery", "bob": "green-grocer"}

PAGE = """<!doctype html><title>Example Shop</title>
<h1>{customer}</h1>
<form method="post" action="/orders"><button>Place an order</button> <a href="/">Switch user</a></form>
<iframe title="Audit log" width="100%" height="720" data-src="{timeline}/console/embed"></iframe>
<script type="module">
  const frame = document.querySelector("iframe");
  // Where this route fails, the frame gets no token and asks again.
  const token = () => fetch("/log-token", {{ method: "POST" }}).then((got) => (got.ok ? got.text() : ""), () => "");
  addEventListener("message", async ({{ source, data }}) => {{
    if (source !== frame.contentWindow || data.type !== "timeline:token-needed") return;
    frame.src = `${{frame.dataset.src}}#token=${{await token()}}`;
  }});
  frame.src = `${{frame.dataset.src}}#/events?token=${{await token()}}`;
</script>"""


@asynccontextmanager
async def lifespan(_):
    async with timeline:
        yield


app = FastAPI(lifespan=lifespan)


def signed_in(user: Annotated[str, Cookie()] = ""):
    if user not in USERS:
        raise HTTPException(401)
    return user


User = Annotated[str, Depends(signed_in)]


@app.get("/", response_class=HTMLResponse)
def choose_user():
    return "".join(f'<p><a href="/as/{user}">{user} of {customer}</a>' for user, customer in USERS.items())


@app.get("/as/{user}")
def sign_in(user: str):
    response = RedirectResponse("/shop")
    response.set_cookie("user", signed_in(user), httponly=True, samesite="strict")
    return response


@app.get("/shop", response_class=HTMLResponse)
def shop(user: User):
    return PAGE.format(customer=html.escape(USERS[user]), timeline=html.escape(TIMELINE_URL))


@app.post("/orders")
async def place_order(user: User):
    """The product tags each event with its customer. No user chooses the tag."""
    event = {"module": "shop", "action": "place_order", "actor": {"id": user}, "tags": [f"customer:{USERS[user]}"]}
    await timeline.ingest(event)
    return RedirectResponse("/shop", 303)


@app.post("/log-token", response_class=PlainTextResponse)
async def log_token(user: User):
    """The key stays on the server. The browser gets a token that reads only this customer's tag, for 15 minutes."""
    return (await timeline.viewer_token(user, EventFilter(tags=[f"customer:{USERS[user]}"]))).token
