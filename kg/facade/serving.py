"""The server, and the domains that it can host."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from kg.errors import InputError
from kg.facade.core import Core
from kg.resources import DOMAINS, shipped

if TYPE_CHECKING:
    from kg.store.journal import Revision

_GRAPHS = "https://w3id.org/ontoloom/"


class Serving(Core):
    def serve(
        self, host: str = "127.0.0.1", port: int = 8000, *, token: str | None = None, public_reads: bool | None = None
    ) -> None:
        """Serve this graph over HTTP until interrupted; one in memory is served read-only.

        The token is `token`, else `KG_TOKEN`, else made and shown. Beyond loopback, `public_reads` must be chosen.
        """
        import_module("kg.api.server").serve(self, host, port, token, public_reads)

    def install(self, *domains: str, samples: bool = False) -> Revision:
        """Put shipped ontologies and their shapes, and with `samples` their invented data, in graphs of their own.

        Installing again brings those graphs to this version's content, as one revision.
        """
        from kg.store.formats import read
        from kg.store.terms import iri

        if not domains or not set(domains) <= set(DOMAINS):
            unknown = ", ".join(sorted(set(domains) - set(DOMAINS)))
            raise InputError(f"{unknown and f'{unknown} is not a domain; '}choose from {', '.join(DOMAINS)}")
        with self.transaction(f"install {' '.join(domains)}") as transaction:
            for domain in domains:
                folders = {domain: shipped("ontologies", domain), f"{domain}/shapes": shipped("shapes", domain)}
                if samples:
                    folders[f"{domain}/samples"] = shipped("ontologies", domain, "samples")
                for name, folder in folders.items():
                    graph = iri(_GRAPHS + name)
                    reading = read(*sorted(folder.glob("*.ttl")), graph=graph)
                    transaction.remove(transaction.snapshot.match(g=graph))
                    transaction.add(reading)
                    new = {prefix: space for prefix, space in reading.prefixes.items() if prefix not in self.prefixes}
                    transaction.bind({prefix: space for prefix, space in new.items() if prefix}, f"the {domain} domain")
        return transaction.result
