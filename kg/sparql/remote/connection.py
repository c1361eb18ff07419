"""Requests to an engine, made by SPARQLWrapper, and what can go wrong with them."""

import re
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin

from SPARQLWrapper import INSERT, JSON, POST, POSTDIRECTLY, SELECT, SPARQLWrapper

from kg.errors import EndpointError, InputError, KgError, LimitError, NotAllowedError, PartialError, RejectedError
from kg.sparql.remote.address import Address

_UNCERTAIN = "; the update may or may not have been applied"
_LOGIN = "set KG_ENDPOINT_USER and KG_ENDPOINT_PASSWORD, or KG_ENDPOINT_TOKEN"
_OUT_OF_TIME = re.compile(r"time ?out|timed out|time limit|S1T00|estimated execution time", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    headers: Message
    body: bytes


class _StayPut(urllib.request.HTTPRedirectHandler):
    """urllib would follow a redirect without the query, and take the credentials along to any host."""

    def redirect_request(self, *_: Any) -> None:
        return None


class _Request(SPARQLWrapper):
    """SPARQLWrapper with an opener of its own: it would install one that holds the password for the whole process."""

    def __init__(self, address: Address, text: str, update: bool, opener: urllib.request.OpenerDirector) -> None:
        super().__init__(address.url, returnFormat=JSON, agent="Ontoloom")
        self.queryString, self.queryType, self._opener = text, INSERT if update else SELECT, opener
        self.setMethod(POST)
        self.setOnlyConneg(True)
        if update:
            self.setRequestMethod(POSTDIRECTLY)

    def _query(self) -> Any:
        return self._opener.open(self._createRequest(), timeout=self.timeout), self.returnFormat


class Connection:
    """Sends queries, or with `update` updates, to one address."""

    def __init__(self, address: Address, *, update: bool = False) -> None:
        self.address = address
        self._update = update
        self._uses_digest: bool | None = None

    def send(self, text: str, seconds: float, parameters: Iterable[tuple[str, str]] = ()) -> Reply:
        """The engine's whole reply. It may be silent for `seconds`."""
        name, doubt = self.address.url, _UNCERTAIN * self._update
        try:
            with self._request(text, seconds, parameters).query().response as response:
                reply = Reply(response.headers, response.read())
        except HTTPError as error:
            with error:
                raise self._refusal(error) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, TimeoutError):
                raise LimitError(f"{name} did not answer in {seconds:g} s{doubt}; raise KG_TIMEOUT") from None
            reason = self._told(getattr(cause, "strerror", None) or str(cause))
            if isinstance(error, URLError):
                raise EndpointError(f"cannot reach {name}: {reason}") from None
            raise EndpointError(f"{name} broke off its answer ({reason}){doubt}") from None
        if "x-sql-state" in reply.headers:
            reason = self._told(reply.headers.get("x-sql-message", "").partition("Activity:")[0])
            outcome = "applied only part of the update" if self._update else "gave only part of its answer"
            raise PartialError(f"{name} {outcome}: {reason}")
        if self._update and "html" in reply.headers.get_content_type() and b"<form" in reply.body.lower():
            raise EndpointError(f"{name} answered with a web page, so it is probably no SPARQL endpoint")
        return reply

    def _request(self, text: str, seconds: float, parameters: Iterable[tuple[str, str]]) -> _Request:
        address, opener = self.address, urllib.request.build_opener(_StayPut)
        request = _Request(address, text, self._update, opener)
        request.timeout = seconds  # type: ignore[assignment]  # setTimeout drops fractions
        for name, value in (*address.parameters, *parameters):
            request.addParameter(name, value)
        if address.token:
            request.addCustomHttpHeader("Authorization", f"Bearer {address.token}")
        elif address.password and self._wants_digest(seconds):
            passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
            passwords.add_password(None, address.url, address.user, address.password)
            opener.add_handler(urllib.request.HTTPDigestAuthHandler(passwords))
        elif address.password:
            request.addCustomHttpHeader("Authorization", f"Basic {address.basic}")
        return request

    def _wants_digest(self, seconds: float) -> bool:
        """Found out without the password, which Basic would send in the clear to an engine that asks for Digest."""
        if self._uses_digest is None:
            request = _Request(self.address, "ASK {}", False, urllib.request.build_opener(_StayPut))
            request.timeout = seconds  # type: ignore[assignment]
            try:
                request.query().response.close()
                self._uses_digest = False
            except HTTPError as error:
                with error:
                    self._uses_digest = error.headers.get("www-authenticate", "").lower().startswith("digest")
        return self._uses_digest

    def _refusal(self, error: HTTPError) -> KgError:
        name, status = self.address.url, error.code
        if 300 <= status < 400:
            place = re.sub(r"//[^/]*@|[?#].*", lambda cut: "//" * cut[0].endswith("@"), error.headers["location"] or "")
            return EndpointError(f"{name} has moved to {self._told(urljoin(name, place))}; give that address")
        is_page = error.headers is None or "html" in error.headers.get_content_type()
        try:
            body = "" if is_page else error.read(20_000).decode(errors="replace")
        except OSError, HTTPException:
            body = ""
        said = self._told(body.partition("SPARQL query:")[0] or str(error.reason))
        message = f"{name} answered {status}: {said}"
        if status in (401, 403) or "SECURITY:" in said or "No permission" in said:
            given = self.address.password or self.address.token
            return NotAllowedError(f"{message}; {'check the credentials and their rights' if given else _LOGIN}")
        if status in (404, 405, 415):
            return EndpointError(f"{message}; check the address" + " for updates (--update-endpoint)" * self._update)
        if status in (408, 413, 429, 504) or (status >= 500 and _OUT_OF_TIME.search(said)):
            return LimitError(message + _UNCERTAIN * (self._update and status == 504))
        return {400: InputError, 422: RejectedError}.get(status, EndpointError)(message)

    def _told(self, text: str) -> str:
        return " ".join(self.address.scrubbed(text).split())[:600]
