"""What a pack says about its cases. Patterns see folded text: half-width, upper-case and simplified."""

import re

from graph.settings import Identifier, Settings

Pattern = re.Pattern[str]


class Flag(Settings):
    """A true-or-false property of one type's edges."""

    type: str
    before: Pattern | None = None
    """Searched in the mention's sentence, up to the mention's end."""
    after: Pattern | None = None
    """Matched at the mention's end."""


class CaseRules(Settings):
    kind: Identifier

    # The entity types that play each part.
    site: str
    symptom: str
    cause: str
    action: str
    place: str
    """Holds for the cases that follow, until the text names another."""
    subject: str
    """Another one of these means another case."""

    lead_roles: list[str]
    """The column roles in which a case can start. The others add to those cases."""
    symptom_role: str
    """A cell of this role and an action make a case even where no symptom is recognised."""

    unreal: Pattern
    """Stretches that tell of nothing that happened, from their first word: what-ifs and denials."""
    healthy: Pattern
    """A finding of health, where a symptom would stand."""
    consequence: Pattern
    """Between two mentions: the later follows from the earlier."""
    another: Pattern
    """Between two mentions: a separate matter begins."""
    again: Pattern
    """Before a repeated symptom: it happened again, and is not just told again."""
    times: Pattern
    """Group 1 is how often a symptom in the same clause happened."""
    flags: dict[Identifier, Flag] = {}
