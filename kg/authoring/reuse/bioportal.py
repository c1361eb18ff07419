"""A client for BioPortal's REST interface, which other OntoPortal servers share."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import httpx

from kg.errors import InputError, LimitError, NotAllowedError

DEFAULT_URL = "https://data.bioontology.org"
REQUESTS_A_SECOND, RECOMMENDATIONS_A_SECOND = 15, 3
MAX_PAGES, MAX_TRIES, MAX_WAIT_SECONDS = 200, 6, 120
_FIELDS = "prefLabel,synonym,definition,obsolete"

type Record = dict[str, Any]


class _Pace:
    """Holds requests to a rate. Counting from each answer keeps the server's own count under it, whatever the delay."""

    def __init__(self, rate: int) -> None:
        self.answered: deque[float] = deque(maxlen=rate)

    def wait(self) -> None:
        if len(self.answered) == self.answered.maxlen:
            time.sleep(max(self.answered[0] + 1 - time.monotonic(), 0))


class BioPortal:
    """The key travels only in the Authorization header, and only to the server at `url`."""

    def __init__(self, key: str, url: str | None = None, timeout: float = 30) -> None:
        key = key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise InputError("the BioPortal key is empty or holds characters that no key has")
        try:
            self._url = httpx.URL((url or DEFAULT_URL).rstrip("/") + "/")
        except httpx.InvalidURL as error:
            raise InputError(f"the BioPortal URL cannot be used: {error}") from None
        headers = {"Authorization": f"apikey token={key}", "Accept": "application/json"}
        self._client = httpx.Client(headers=headers, timeout=timeout)
        self._paces = (_Pace(REQUESTS_A_SECOND), _Pace(RECOMMENDATIONS_A_SECOND))

    def close(self) -> None:
        self._client.close()

    def ontology_url(self, acronym: str) -> str:
        return str(self._url.join(f"ontologies/{acronym}"))

    def recommend(self, keywords: Sequence[str], acronyms: Sequence[str] = ()) -> list[Record]:
        form = {"input": ",".join(keywords), "input_type": "2", "output_type": "1", "display_context": "false"}
        form |= {"ontologies": ",".join(acronyms)} if acronyms else {}
        return _records(self._request("recommender", form=form, paces=self._paces))

    def search(self, words: str, acronyms: Sequence[str]) -> Iterator[Record]:
        """The classes that have exactly these words as a name, from every page."""
        query = {"q": words, "ontologies": ",".join(acronyms), "require_exact_match": "true", "include": _FIELDS}
        page = self._request("search", query | {"page": "1", "pagesize": "100", "display_context": "false"})
        for _ in range(MAX_PAGES):
            if not isinstance(page, dict):
                raise InputError(f"{self._url.host} did not answer a search as BioPortal does")
            yield from _records(page.get("collection"))
            if not (following := (page.get("links") or {}).get("nextPage")):
                return
            page = self._request(following)
        raise LimitError(f"BioPortal's answer for {words!r} has more than the limit of {MAX_PAGES} pages")

    def find(self, acronym: str, quoted_iri: str) -> Record | None:
        found = self._request(f"ontologies/{acronym}/classes/{quoted_iri}", {"include": _FIELDS}, optional=True)
        return found if isinstance(found, dict) else None

    def ancestors(self, acronym: str, quoted_iri: str) -> list[Record]:
        """All the classes above one, which come as one list."""
        return _records(self._request(f"ontologies/{acronym}/classes/{quoted_iri}/ancestors"))

    def licence(self, acronym: str) -> str | None:
        found = self._request(f"ontologies/{acronym}/latest_submission", {"include": "hasLicense"}, optional=True)
        stated = found.get("hasLicense") if isinstance(found, dict) else None
        return stated if isinstance(stated, str) else None

    def _request(
        self,
        path: str,
        query: Mapping[str, str] | None = None,
        *,
        form: Mapping[str, str] | None = None,
        paces: Sequence[_Pace] = (),
        optional: bool = False,
    ) -> Any:
        url, host = self._url.join(path), self._url.host
        if (url.scheme, url.netloc) != (self._url.scheme, self._url.netloc):
            raise NotAllowedError(f"{host} links to {url.scheme}://{url.netloc.decode()}, where the key is not sent")
        for attempt in range(MAX_TRIES):
            response = self._send(url, query, form, paces or self._paces[:1])
            if response.status_code not in (429, 502, 503, 504):
                break
            if attempt == MAX_TRIES - 1 or (delay := _delay(response, attempt)) > MAX_WAIT_SECONDS:
                raise LimitError(f"{host} keeps answering {response.status_code}; try again later")
            time.sleep(delay)
        if response.status_code == 401:
            raise InputError(f"{host} does not accept the BioPortal key")
        if optional and response.status_code in (400, 403, 404):
            return None
        if not response.is_success:
            raise InputError(f"{host} answered {response.status_code} {response.reason_phrase} for {url.path}")
        try:
            return response.json()
        except ValueError:
            raise InputError(f"{host} did not answer {url.path} with JSON") from None

    def _send(
        self, url: httpx.URL, query: Mapping[str, str] | None, form: Mapping[str, str] | None, paces: Sequence[_Pace]
    ) -> httpx.Response:
        for pace in paces:
            pace.wait()
        try:
            response = self._client.request("POST" if form else "GET", url, params=query, data=form)
        except httpx.HTTPError as error:
            raise InputError(f"cannot reach BioPortal at {self._url}: {error}") from None
        for pace in paces:
            pace.answered.append(time.monotonic())
        return response


def _delay(response: httpx.Response, attempt: int) -> float:
    """The seconds to wait. Servers give the reset either as seconds from now or as a Unix time."""
    try:
        reset = float(response.headers.get("RateLimit-Reset") or response.headers["Retry-After"])
    except KeyError, ValueError:
        reset = math.nan
    if math.isnan(reset):
        return float(2**attempt) / 2
    return max(reset - time.time() if reset > 1e9 else reset, 0)


def _records(answer: Any) -> list[Record]:
    if not isinstance(answer, list) or not all(isinstance(record, dict) for record in answer):
        raise InputError("BioPortal's answer is not the list of records that was expected")
    return answer
