"""A load generator that takes as little as it can of the two cores: bare HTTP/1.1, with requests made beforehand."""

import asyncio
import re
import time

from yarl import URL


async def post_all(url, token, bodies, connections):
    return await send_all(url, ((token, body) for body in bodies), connections)


async def send_all(url, requests, connections):
    """POST each token's body once. Returns the seconds in all, and each request's own."""
    url, latencies = URL(url), []
    head = f"POST {url.path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ".encode()
    waiting = iter(requests)

    async def connection():
        reader, writer = await asyncio.open_connection(url.host, url.port)
        for token, body in waiting:
            sent = time.perf_counter()
            writer.write(b"%b%b\r\nContent-Length: %d\r\n\r\n%b" % (head, token.encode(), len(body), body))
            headers = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", headers)[1]))
            if not headers.startswith(b"HTTP/1.1 202"):
                raise RuntimeError(answer[:500])
            latencies.append(time.perf_counter() - sent)
        writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(connection() for _ in range(connections)))
    return time.perf_counter() - started, latencies
