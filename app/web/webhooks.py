"""`POST /webhooks/github`: check the signature, commit, answer 202.

This is plain ASGI with no middleware, and all requests that wait share one commit.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from app.core.errors import Refusal, Unauthorized
from app.db.inbox import Inbox
from app.db.transactions import Database
from app.github.payloads import shrink
from app.github.signature import is_signed
from app.web.bodies import MB, read_body
from app.web.problems import refused
from app.workspaces.github_app import webhook_secret

PATH = "/webhooks/github"
LIMIT = 25 * MB
_ACCEPTED = {"type": "http.response.start", "status": 202, "headers": [(b"content-length", b"0")]}
_NO_BODY = {"type": "http.response.body"}


class Webhooks:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._inbox = Inbox(db)
        self._secret = b""
        self._waiting: list[tuple[bytes, asyncio.Future[None]]] = []
        self._committer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "webhooks")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._take(dict(scope["headers"]), receive)
        except Refusal as refusal:
            await refused(refusal)(scope, receive, send)
        except ClientDisconnect:
            pass
        else:
            await send(_ACCEPTED)
            await send(_NO_BODY)

    async def _take(self, headers: dict[bytes, bytes], receive: Receive) -> None:
        body = await read_body(receive, LIMIT, headers.get(b"content-length"))
        if not self._secret:
            # The App may have been registered since the last delivery.
            self._secret = (await run_in_threadpool(webhook_secret, self._db) or "").encode()
        if not is_signed(self._secret, body, headers.get(b"x-hub-signature-256", b"")):
            raise Unauthorized(
                "X-Hub-Signature-256: is missing or wrong. Give the App and Upheld the same webhook secret."
            )
        form = headers.get(b"content-type", b"").startswith(b"application/x-www-form-urlencoded")
        if event := shrink(headers.get(b"x-github-event", b"").decode("latin-1"), body, form):
            loop = asyncio.get_running_loop()
            self._waiting.append((event, stored := loop.create_future()))
            self._committer = self._committer or loop.create_task(self._commit())
            await stored

    async def _commit(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, []
            failure: Exception | None = None
            try:
                await loop.run_in_executor(self._thread, self._inbox.store, [event for event, _ in batch])
            except Exception as error:
                failure = error
            for _, stored in batch:
                if stored.cancelled():
                    continue
                if failure:
                    stored.set_exception(failure)
                else:
                    stored.set_result(None)
        self._committer = None
