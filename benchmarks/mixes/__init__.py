"""The graphs and queries of the SPARQL benchmark."""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Mix:
    """Heavy queries by name; lookups by name, with `$this` for a resource; and a query for such resources."""

    heavy: dict[str, str]
    lookups: dict[str, str]
    resources: str

    @classmethod
    def named(cls, name: str) -> Mix:
        """Reads NAME.sparql: prefixes, then queries that each follow a line such as `## heavy: title`."""
        text = Path(__file__).with_name(f"{name}.sparql").read_text()
        head, *parts = re.split(r"^## (\w+):? *(.*)\n", text, flags=re.MULTILINE)
        prefixes = re.findall(r"^PREFIX (\w*:) (.*)$", head, re.MULTILINE)
        found: dict[str, dict[str, str]] = {}
        for kind, title, query in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            used = "".join(f"PREFIX {prefix} {iri}\n" for prefix, iri in prefixes if prefix in query)
            found.setdefault(kind, {})[title] = used + query.strip()
        return cls(found["heavy"], found["lookup"], found["resources"][""])
