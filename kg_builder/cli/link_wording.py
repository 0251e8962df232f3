"""Matches between lists, and answers about an architecture, in words."""

from collections.abc import Iterator

from kg_builder.cli.wording import Result, count, place

GAPS = {
    "unallocated_functions": "Functions allocated to nothing",
    "functions_without_flows": "Functions in no data flow",
    "unused_logical_elements": "Logical elements that nothing uses",
    "unused_physical_elements": "Physical elements that nothing uses",
}


def links(rows: list[Result]) -> Iterator[str]:
    for row in rows:
        yield f"{row['left']} → {', '.join(row['linked']) or 'no match'}"
        yield from (f"    {match['score']:.2f}  {match['right']}" for match in row["matches"])
    yield f"{sum(bool(row['linked']) for row in rows):,} of {count(len(rows), 'name')} linked."


def mappings(rows: list[Result]) -> Iterator[str]:
    for row in rows:
        yield row["left"]
        yield from (f"    {match['score']:.2f}  {match['right']}  ({match['reason']})" for match in row["matches"])


def flows(result: Result) -> Iterator[str]:
    for flow in result["flows"]:
        ends = " → ".join(", ".join(flow[key]) or "?" for key in ("senders", "receivers"))
        parts = [ends] * bool(flow["senders"] or flow["receivers"])
        parts += [f"involves {', '.join(flow['involves'])}"] * bool(flow["involves"])
        yield f"{', '.join(flow['carries']) or '(unnamed)'}: {'; '.join(parts)}"
        yield f"    {place(flow)}" + f" ({flow['scenario']})" * bool(flow["scenario"])
    yield f"{count(len(result['flows']), 'data flow')}."


def gaps(result: Result) -> Iterator[str]:
    for kind, found in result["gaps"].items():
        is_untold = kind == "unallocated_functions" and not result["has_allocations"]
        yield f"{GAPS[kind]}: {len(found):,}" + ", since no table of allocations is loaded" * is_untold
        for gap in () if is_untold else found:
            yield f"  {gap['name']}  ({place(gap)})"
            yield from (
                f"    perhaps {own['name']}, {own['score']:.2f}: {own['reason']}" for own in gap["proposed"][:1]
            )
    if result["not_checked"]:
        skipped = ", ".join(GAPS[kind].lower() for kind in result["not_checked"])
        yield f"Not checked, for want of the view or the tables: {skipped}."


def impact(result: Result) -> Iterator[str]:
    names = ", ".join(f"{element['name']} ({element['type']})" for element in result["elements"])
    yield f"{names}: {count(len(result['affected']), 'element')} within {count(result['hops'], 'hop')}"
    group = None
    for row in result["affected"]:
        if group != (group := (row["hops"], row["type"])):
            yield f"\n{row['type']}, {count(row['hops'], 'hop')}"
        path = "".join(
            f" {how} {name}" + ", which" * (name != row["name"])
            for how, name in zip(row["steps"], row["path"][1:], strict=True)
        )
        yield f"  {row['name']}"
        yield f"    {row['path'][0]}{path}" + (f"  ({place(row['evidence'][-1])})" if row["evidence"][-1] else "")


def report(result: Result) -> Iterator[str]:
    mapped = ", ".join(f"{number:,} {status}" for status, number in result["mappings"].items()) or "none"
    elements = count(sum(result["elements"].values()), "element")
    yield f"{elements}, {count(result['flows'], 'data flow')}; mappings: {mapped}."
    yield from (f"{GAPS[kind]}: {len(found):,}" for kind, found in result["gaps"].items())
    yield f"Wrote {result['path']}."
