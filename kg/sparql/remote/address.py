"""Where an engine is, and the credentials for it, which are never shown or stored."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Self
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from kg.errors import InputError

_SECRET_NAME = re.compile("token|key|secret|pass|pwd|auth|sig|credential", re.IGNORECASE)
_EXAMPLE = "an endpoint is an http or https address, such as http://localhost:8890/sparql"

type Parameters = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Address:
    """`url` has no credentials and no parameters, so it is the form to show."""

    url: str
    parameters: Parameters = field(default=(), repr=False)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)

    @classmethod
    def read(cls, text: str) -> Self:
        """An address as typed. Credentials that it lacks come from the environment."""
        try:
            parts = urlsplit(text.strip())
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            host = parts.netloc.rpartition("@")[2].encode("idna").decode().lower()
        except ValueError:
            is_sound = False
        # A password with a bare / ? or # ends up after the host.
        if not is_sound or re.search(r"[\x00-\x20]", host) or (":" in host and "@" in parts.path + parts.fragment):
            raise InputError(f"{_EXAMPLE}; put any password in KG_ENDPOINT_PASSWORD")
        url = f"{parts.scheme}://{host}{quote(parts.path, safe='/%:@!$&()*+,;=')}"
        user = unquote(parts.username or "") or os.environ.get("KG_ENDPOINT_USER", "")
        password = unquote(parts.password or "") or os.environ.get("KG_ENDPOINT_PASSWORD", "")
        token = "" if parts.password else os.environ.get("KG_ENDPOINT_TOKEN", "").strip()
        if not re.fullmatch("[ -~]*", token):
            raise InputError("KG_ENDPOINT_TOKEN holds a character that an HTTP header cannot")
        return cls(url, tuple(parse_qsl(parts.query, keep_blank_values=True)), user, password, token)

    def for_updates(self, text: str | None = None) -> Address:
        """The address given for updates, else the one that engines usually pair with this one."""
        if text:
            other = Address.read(text)
            if other.password or urlsplit(other.url)[:2] != urlsplit(self.url)[:2]:
                return other
            return Address(other.url, other.parameters, self.user, self.password, self.token)
        url = re.sub("/query/?$", "/update", self.url)
        url = re.sub("(/repositories/[^/]+)/?$", r"\1/statements", url)
        return Address(url, self.parameters, self.user, self.password, self.token)

    @property
    def basic(self) -> str:
        return b64encode(f"{self.user}:{self.password}".encode()).decode()

    @property
    def digest(self) -> str:
        """A name for the engine that stays when its credentials change."""
        public = sorted(pair for pair in self.parameters if not _SECRET_NAME.search(pair[0]))
        return blake2b(repr((self.url.rstrip("/"), public)).encode(), digest_size=6).hexdigest()

    def scrubbed(self, text: str) -> str:
        """Text from the engine without the credentials, which some repeat in their errors."""
        secrets = [self.password, self.token, *(value for name, value in self.parameters if _SECRET_NAME.search(name))]
        spellings = {spell(secret) for secret in secrets for spell in (str, quote, quote_plus) if secret}
        for secret in sorted(spellings | ({self.basic} if self.password else set()), key=len, reverse=True):
            text = text.replace(secret, "***")
        return text
