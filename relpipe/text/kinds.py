"""The kinds of thing that a name found in text can stand for."""

KINDS = ("person", "place", "organisation", "other")
PERSON, PLACE, ORGANISATION, OTHER_KIND = range(len(KINDS))

LABELS = (
    ("person", "per", "people", "human"),
    ("place", "loc", "location", "gpe", "fac", "city", "country"),
    ("organisation", "organization", "org", "company"),
    ("other", "misc", "work_of_art", "product", "event"),
)
"""What NER models and KBs call each kind."""


def kind_called(label: str) -> int | None:
    """Dates, amounts and the like have no kind."""
    return next((kind for kind, labels in enumerate(LABELS) if label.lower() in labels), None)
