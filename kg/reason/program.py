"""Which rules to run: a profile's, and those that users have added."""

from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import blake2b

from kg.errors import InputError
from kg.reason.custom import UserRule, user_rules
from kg.reason.patterns import Pattern, patterns
from kg.reason.rules import Rule, rule_set
from kg.store.snapshot import Snapshot

PROFILES = ("owl-rl", "rdfs", "rules")
"""With `rules`, users' rules run alone."""


@dataclass(frozen=True)
class Program:
    """Everything that decides what is inferred from a set of triples."""

    profile: str = "owl-rl"
    trivial: bool = False
    """Whether to infer and show what holds of everything, such as `x owl:sameAs x`."""
    rules: tuple[UserRule, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    """The patterns that users' rules may mention."""

    @classmethod
    def of(cls, snapshot: Snapshot, profile: str = "owl-rl", trivial: bool = False) -> Program:
        """A profile, with the rules that a snapshot holds."""
        if profile not in PROFILES:
            raise InputError(f"there is no profile named {profile!r}; choose from {', '.join(PROFILES)} and off")
        rules = user_rules(snapshot)
        return cls(profile, trivial, rules, patterns(snapshot) if rules else ())

    @cached_property
    def digest(self) -> str:
        """A name for this program, which changes with the shipped rules too."""
        own = [(rule.name, rule.text) for rule in self.rules], [pattern.quad() for pattern in self.patterns]
        return blake2b(repr((_shipped(self.profile), self.trivial, own)).encode(), digest_size=6).hexdigest()

    @property
    def is_owl(self) -> bool:
        return self.profile == "owl-rl"

    def section(self, name: str) -> tuple[Rule, ...]:
        """A section of the profile's rule set."""
        if self.profile == "rules" or (name == "trivial" and not self.trivial):
            return ()
        return rule_set(self.profile).get(name, ())


@cache
def _shipped(profile: str) -> str:
    sections = {} if profile == "rules" else rule_set(profile)
    return repr(
        [(rule.name, [atom.terms for atom in (*rule.body, *rule.head)]) for s in sections.values() for rule in s]
    )
