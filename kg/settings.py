"""The one table of settings. Each comes from an argument, else `KG_<NAME>`, else its default."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Self
from urllib.parse import urlsplit

from kg.errors import InputError

MEGABYTE = 1_000_000


def _truth(text: str) -> bool:
    return bool(("0", "1", "false", "true", "no", "yes", "off", "on").index(text.lower()) % 2)


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _web_address(text: str) -> str:
    if text and not text.startswith(("http://", "https://")):
        raise ValueError(text)
    return text


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def read(text: str) -> float:
        if not (value := kind(text)) > 0:
            raise ValueError(text)
        return value

    return read


def _setting(default: Any, read: Callable[[str], Any], expects: str) -> Any:
    return field(default=default, metadata={"read": read, "expects": expects})


@dataclass(frozen=True)
class Settings:
    """Limits and switches; docs/settings.md describes each."""

    timeout: float = _setting(30.0, _positive(float), "a positive number of seconds")
    memory_mb: int = _setting(4000, _positive(int), "a positive whole number")
    workers: int = _setting(8, _positive(int), "a positive whole number")
    max_request_mb: int = _setting(500, _positive(int), "a positive whole number")
    max_query_mb: int = _setting(10, _positive(int), "a positive whole number")
    max_inferred: int | None = _setting(None, _positive(int), "a positive whole number")
    allow_hosts: tuple[str, ...] = _setting((), _names, "host names")
    allow_origins: tuple[str, ...] = _setting((), _names, "origins")
    server_names: tuple[str, ...] = _setting((), _names, "host names")
    base_iri: str = _setting("", _web_address, "an http or https IRI")
    union_default_graph: bool = _setting(True, _truth, "true or false")
    mcp_writes: bool = _setting(False, _truth, "true or false")
    language: str = _setting("en", str, "a language tag")

    @classmethod
    def from_environment(cls, **given: Any) -> Self:
        """The settings that are `given` and not None, else in the environment, else the defaults."""
        values = {name: value for name, value in given.items() if value is not None}
        if unknown := values.keys() - {setting.name for setting in fields(cls)}:
            raise InputError(f"there is no setting named {', '.join(sorted(unknown))}")
        for setting in fields(cls):
            variable = f"KG_{setting.name.upper()}"
            value = values.get(setting.name, os.environ.get(variable) or setting.default)
            try:
                if isinstance(value, str | int | float):
                    value = setting.metadata["read"](str(value).strip())
            except ValueError:
                raise InputError(
                    f"{setting.name} ({variable}) must be {setting.metadata['expects']}, not {value!r}"
                ) from None
            values[setting.name] = tuple(value) if isinstance(value, list | set) else value
        # People paste addresses from a browser, with a scheme, a path or a final slash.
        values["allow_hosts"] = tuple(name.split("://")[-1].partition("/")[0] for name in values["allow_hosts"])
        values["allow_origins"] = tuple(origin.rstrip("/").lower() for origin in values["allow_origins"])
        return cls(**values)

    def allows(self, url: str) -> bool:
        """Whether a URL is HTTP or HTTPS on an allowed `host` or `host:port`."""
        try:
            parts = urlsplit(url)
            port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        except ValueError:
            return False
        if parts.scheme not in ("http", "https") or "@" in parts.netloc or "\\" in url:
            return False
        host = f"[{parts.hostname}]" if ":" in (parts.hostname or "") else parts.hostname
        return not {host, f"{host}:{port}"}.isdisjoint(name.lower() for name in self.allow_hosts)
