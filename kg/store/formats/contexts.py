"""JSON-LD contexts that a document refers to, fetched only from where it may reach."""

import gc
import json
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from kg.errors import InputError, NotAllowedError, TooLargeError
from kg.settings import Settings
from kg.store.formats.document import Document
from kg.store.formats.problems import ParseError, Problem

_CONTAINERS = (dict, list)
_dumps = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
MAX_CONTEXTS = 64
MAX_CONTEXT_BYTES = 16 << 20
MAX_INLINED_BYTES = 1 << 30


class Contexts:
    """Replaces each reference to a context with the context itself."""

    def __init__(self, document: Document, text: str, max_depth: int) -> None:
        self._document = document
        self._max_depth = max_depth
        self._loaded: dict[str, tuple[Any, int]] = {}
        self._started: set[str] = set()
        self._inlined_bytes = 0
        self._text = text

    def parse(self, text: str | bytes, name: str) -> Any:
        """JSON text as a tree."""
        try:
            return json.loads(text, object_pairs_hook=self._object)
        except json.JSONDecodeError as error:
            raise ParseError(Problem(name, error.lineno, f"not valid JSON: {error.msg}")) from None
        except ValueError as error:
            raise ParseError(Problem(name, None, f"not valid JSON: {error}")) from None
        except RecursionError:
            raise self._document.too_deep("JSON values", self._max_depth) from None

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            for key in dict.fromkeys(key for key, value in pairs if members[key] != value):
                self._document.note(None, f"an object has the key {key!r} twice; only its last value counts")
        return members

    def line_of(self, value: str) -> int | None:
        """The first line of the document that holds this string."""
        position = self._text.find(json.dumps(value, ensure_ascii=False))
        return None if position < 0 else self._text.count("\n", 0, position) + 1

    def whole(self, tree: Any) -> bytes:
        """The tree as JSON with every context in place. Most trees have one, at the top, and need no walk."""
        if _depth_over(tree, self._max_depth):
            raise self._document.too_deep("JSON values", self._max_depth)
        top = {"@context": tree["@context"]} if isinstance(tree, dict) and "@context" in tree else {}
        if top:
            tree = tree | (top := self.inline(top))
        text = _dumps(tree)
        if text.count('"@context"') > _dumps(top).count('"@context"'):
            text = _dumps(self.inline(tree))
        return text.encode()

    def inline(self, tree: Any, location: str | None = None, depth: int = 0) -> Any:
        """The tree with every context in place. `location` is the URL that the tree came from, if not the document."""
        if depth > self._max_depth:
            raise self._document.too_deep("JSON values and contexts", self._max_depth)
        if isinstance(tree, list):
            return [self.inline(item, location, depth + 1) if isinstance(item, _CONTAINERS) else item for item in tree]
        if not isinstance(tree, dict):
            return tree
        tree = dict(tree)
        for key, value in tree.items():
            if key == "@context":
                tree[key] = self._context(value, location, depth + 1)
            elif isinstance(value, _CONTAINERS) and key != "@value":
                tree[key] = self.inline(value, location, depth + 1)
            elif isinstance(value, _CONTAINERS) and _depth_over(value, self._max_depth - depth):
                raise self._document.too_deep("JSON values", self._max_depth)
        return tree

    def _context(self, context: Any, location: str | None, depth: int) -> Any:
        if isinstance(context, str):
            return self._load(context, location, depth)
        if isinstance(context, list) and depth <= self._max_depth:
            parts = [self._context(item, location, depth + 1) for item in context]
            return [item for part in parts for item in (part if isinstance(part, list) else [part])]
        own = self.inline(context, location, depth)
        if isinstance(own, dict) and isinstance(own.get("@import"), str):
            imported = self._load(own.pop("@import"), location, depth)
            return imported | own if isinstance(imported, dict) else [*imported, own]
        return own

    def _load(self, reference: str, location: str | None, depth: int) -> Any:
        folder = self._document.source.folder
        url = urljoin(location or (f"{folder.resolve().as_uri()}/" if folder else ""), reference)
        if url not in self._loaded:
            if url in self._started or len(self._started) >= MAX_CONTEXTS:
                cause = f"the context {reference} includes itself, or is one of more than {MAX_CONTEXTS}"
                raise self._document.error(self.line_of(reference), cause)
            self._started.add(url)
            is_local = folder is not None and (location or "file:").startswith("file:")
            text, found_at = self._fetch(url, reference, folder if is_local else None)
            tree = self.parse(text, reference)
            if not isinstance(tree, dict) or "@context" not in tree:
                raise self._document.error(self.line_of(reference), f"{reference} holds no @context")
            context = self._context(tree["@context"], found_at, depth + 1)
            self._loaded[url] = context, len(json.dumps(context))
        context, size = self._loaded[url]
        self._inlined_bytes += size
        if self._inlined_bytes > MAX_INLINED_BYTES:
            raise TooLargeError(f"{self._document.source.name}: its contexts add up to more than the limit of 1 GB.")
        return context

    def _fetch(self, url: str, reference: str, folder: Path | None) -> tuple[bytes, str]:
        """A context document and its final URL. Local files are within reach only where `folder` is given."""
        address, name = urlsplit(url), self._document.source.name
        if address.scheme in ("http", "https"):
            if self._document.settings.allows(url):
                return _download(url, self._document.settings)
            copy = folder and folder / (PurePosixPath(address.path).name or f"{address.hostname}.jsonld")
            if copy and copy.is_file() and copy != self._document.source.content:
                return copy.read_bytes(), copy.resolve().as_uri()
            raise NotAllowedError(
                f"{name} needs the JSON-LD context {url}, and {address.hostname} is not an allowed host. "
                f"Allow it with --allow-host or KG_ALLOW_HOSTS, or "
                + (f"save a copy as {copy}." if copy else "put the context in the document.")
            )
        if address.scheme != "file" or folder is None:
            raise NotAllowedError(f"{name} needs the JSON-LD context {reference}, but may not read local files.")
        path = Path(url2pathname(address.path))
        if not path.is_file():
            raise self._document.error(self.line_of(reference), f"the context file {reference} does not exist")
        return path.read_bytes(), url


def _depth_over(tree: Any, limit: int) -> bool:
    level = [tree]
    for _ in range(limit + 1):
        level = gc.get_referents(*level)  # the members of every list and object, with no Python step for each
    return any(isinstance(member, _CONTAINERS) for member in level)


def _download(url: str, settings: Settings) -> tuple[bytes, str]:
    import httpx

    def check(request: httpx.Request) -> None:
        if not settings.allows(str(request.url)):
            raise NotAllowedError(f"The JSON-LD context {url} leads to {request.url.host}, which is not allowed.")

    accept = {"Accept": "application/ld+json, application/json"}
    try:
        with httpx.Client(headers=accept, follow_redirects=True, event_hooks={"request": [check]}) as client:
            response = client.send(client.build_request("GET", url), stream=True)
            alternate = response.links.get("alternate", {})
            if "json" not in response.headers.get("content-type", "") and "json" in alternate.get("type", ""):
                response = client.send(client.build_request("GET", response.url.join(alternate["url"])), stream=True)
            body = bytearray()
            for chunk in response.raise_for_status().iter_bytes():
                body += chunk
                if len(body) > MAX_CONTEXT_BYTES:
                    raise TooLargeError(f"The JSON-LD context {url} is over the limit of {MAX_CONTEXT_BYTES >> 20} MB.")
            return bytes(body), str(response.url)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"Cannot fetch the JSON-LD context {url}: {error}") from None
