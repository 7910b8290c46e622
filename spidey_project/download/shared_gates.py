"""A worker's gates, kept in step with those of the store's other workers."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress

from spidey_project.base.errors import StoreError
from spidey_project.download.gates import HostGate
from spidey_project.download.lanes import negotiate
from spidey_project.engine.membership import Membership

# How soon a worker learns of another's needs, and of a 429 that another met.
_NEGOTIATION_SECONDS = 0.1


class SharedGates:
    def __init__(self, membership: Membership, *, are_paced: bool = False) -> None:
        self._membership = membership
        self._news = asyncio.Event()
        self._gates: defaultdict[str, HostGate] = defaultdict(lambda: HostGate(self._news.set, is_paced=are_paced))
        self._negotiating: asyncio.Task[None] | None = None
        self._is_closing = False

    def of(self, host: str) -> HostGate:
        self._negotiating = self._negotiating or asyncio.create_task(self._keep_negotiating())
        return self._gates[host]

    async def close(self) -> None:
        self._is_closing = True
        self._news.set()
        if self._negotiating:
            await self._negotiating

    async def _keep_negotiating(self) -> None:
        while not self._is_closing:
            await self._negotiate()
            with suppress(TimeoutError):
                async with asyncio.timeout(_NEGOTIATION_SECONDS if self._gates else None):
                    await self._news.wait()
        await self._negotiate()

    async def _negotiate(self) -> None:
        self._news.clear()
        member = self._membership
        demands = {host: gate.demand(leaving=self._is_closing) for host, gate in self._gates.items()}
        until = time.monotonic() + member.lease_seconds / 2
        try:
            grants = await asyncio.to_thread(negotiate, member.store, member.worker.id, demands)
        except StoreError as error:
            for gate in self._gates.values():
                gate.refuse(error)
            return
        for host, grant in grants.items():
            self._gates[host].accept(grant, until)
            if not demands[host].wants and self._gates[host].is_unused:
                del self._gates[host]
