"""A checkup as text, Markdown, JUnit XML and JSON. A model's words stay text in each."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from graftbench.analysis import descriptions
from graftbench.analysis.checkup import Checkup, Gate, Part
from graftbench.core.canonical import Json
from graftbench.core.phrasing import WIDTH, money, wrapped
from graftbench.report.blocks import Sheet
from graftbench.report.markdown import escape, markdown_lines
from graftbench.report.terminal import terminal_lines

_LEGEND = "Now: counted in this run alone. Then: in the baseline alone. The bars decide, not these."


def as_text(checkup: Checkup) -> str:
    name, state = (max(len(getattr(gate, key)) for gate in checkup.gates) for key in ("name", "state"))
    lines = [line for alert in checkup.alerts for line in (*wrapped(alert), "")]
    lines += [*wrapped(_opening(checkup)), f"Run: {checkup.run}", *wrapped(checkup.notice), ""]
    for gate in checkup.gates:
        lines += _gate_lines(f"{gate.state.upper():<{state}}  {gate.name:<{name}} ", gate.parts)
    if against := _against(checkup):
        lines += ["", *wrapped(against), *terminal_lines(_changes(checkup)), *wrapped(_LEGEND, "  ", "  ")]
        lines += (line for said in _unpaired(checkup) for line in wrapped(said, "  ", "  "))
    lines += ["", *(line for caveat in checkup.caveats for line in wrapped(caveat))]
    return "\n".join([*lines, f"Verdict ({checkup.standing}): {checkup.sentence}"])


def as_markdown(checkup: Checkup) -> str:
    rows = [
        (gate.name, gate.state.upper(), gate.figures, ", ".join(part.needs for part in gate.parts))
        for gate in checkup.gates
    ]
    table = ["| Gate | Verdict | Found | Needs |", "|---|---|---|---|"]
    blocks = [
        f"# Model-swap check ({checkup.standing})",
        *(f"**{escape(alert)}**" for alert in checkup.alerts),
        f"**{checkup.sentence}**",
        escape(f"{_opening(checkup)} Run: {checkup.run}"),
        escape(checkup.notice),
        "\n".join(table + [f"| {' | '.join(map(escape, row))} |" for row in rows]),
        *map(escape, checkup.caveats),
    ]
    if against := _against(checkup):
        blocks += ["## Baseline", escape(against), "\n".join(markdown_lines(_changes(checkup))), _LEGEND]
        blocks += map(escape, _unpaired(checkup))
    for gate in (gate for gate in checkup.gates if gate.state != "pass"):
        blocks += [f"## {escape(gate.name)}: {gate.state}", escape(_why(gate))]
        if gate.examples:
            # In a code block, or a site would make links and mentions of what the model wrote.
            text = "\n".join(map(_plain, gate.examples))
            fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
            blocks.append(f"{fence}text\n{text}\n{fence}")
    return "\n\n".join(blocks) + "\n"


def as_junit(checkup: Checkup) -> str:
    """An incomplete gate is an error. As a skipped test it would leave the build green."""
    counts = {
        "tests": len(checkup.gates),
        "failures": checkup.count("fail"),
        "errors": checkup.count("incomplete"),
    }
    title = f"{checkup.suite} on {checkup.model} ({checkup.standing})"
    root = ElementTree.Element("testsuites")
    suite = _add(root, "testsuite", name=title, **counts)
    properties = _add(suite, "properties")
    for key in ("model", "run", "when", "standing"):
        _add(properties, "property", name=key, value=getattr(checkup, key))
    for gate in checkup.gates:
        case = _add(suite, "testcase", classname=title, name=gate.name)
        if gate.state != "pass":
            tag = "failure" if gate.state == "fail" else "error"
            _add(case, tag, _why(gate), *gate.examples, message=gate.figures, type=gate.state)
        changes = (f"{p.name}, against the baseline: {', '.join(_change(p))}" for p in gate.parts if p.change)
        _add(case, "system-out", gate.figures, *changes)
    said = (*checkup.alerts, checkup.notice, _against(checkup), *_unpaired(checkup), *checkup.caveats)
    _add(suite, "system-out", *filter(None, said))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def as_json(checkup: Checkup) -> dict[str, Json]:
    baseline = checkup.baseline
    return {
        "format": 1,
        "alerts": list(checkup.alerts),
        **{key: getattr(checkup, key) for key in ("suite", "model", "run", "when", "standing", "cost")},
        "verdict": checkup.state,
        "gates": [
            {"name": g.name, "verdict": g.state, "reason": g.reason, "parts": list(map(_part, g.parts))}
            for g in checkup.gates
        ],
        "baseline": baseline
        and {key: getattr(baseline, key) for key in ("run", "model", "when", "standing")}
        | {"lacks": [gate.name for gate in checkup.gates if gate.lacks_baseline]},
        "caveats": list(checkup.caveats),
    }


def _part(part: Part) -> dict[str, Json]:
    keys = ("n", "first_only", "second_only", "difference", "low", "high", "p")
    change = {key: getattr(part.change, key) for key in keys} if part.change else None
    return {"name": part.name, "found": part.found, "needs": part.needs, "baseline": change}


def _opening(checkup: Checkup) -> str:
    return f"Suite {checkup.suite} on {checkup.model}, {checkup.when}. Cost: {money(checkup.cost)}."


def _gate_lines(head: str, parts: Sequence[Part]) -> list[str]:
    """One line, unless the bars that were missed make it too long. A part is never split."""
    lines = [head]
    for part in parts:
        text = f" {part}" + ("" if part is parts[-1] else ",")
        if part is not parts[0] and len(lines[-1] + text) > WIDTH:
            lines.append(" " * len(head))
        lines[-1] += text
    return lines


def _against(checkup: Checkup) -> str:
    if (baseline := checkup.baseline) is None:
        return ""
    edition = ", of another edition, which may explain some differences" if baseline.other_edition else ""
    return f"Paired with {baseline.model} ({baseline.standing}), {baseline.when}, in {baseline.run}{edition}"


def _unpaired(checkup: Checkup) -> list[str]:
    names = ", ".join(gate.name for gate in checkup.gates if gate.lacks_baseline)
    return [f"No baseline for {names}: that run has none of the steps."] if names else []


def _changes(checkup: Checkup) -> Sheet:
    parts = ((gate, part) for gate in checkup.gates if not gate.lacks_baseline for part in gate.parts)
    rows = [("", (f"{gate.name}: {part.name}", *_change(part))) for gate, part in parts]
    return Sheet(("gate", "now-then", "points", "interval", "p"), rows)


def _change(part: Part) -> tuple[str, ...]:
    if (found := part.change) is None:
        return "no pairs", "-", "-", "-"
    pairs = f"{found.first_only}-{found.second_only} of {found.n}"
    return (
        pairs,
        descriptions.points(found.difference),
        descriptions.interval(found),
        descriptions.p_value(found.p),
    )


def _why(gate: Gate) -> str:
    return f"{gate.reason} The gate says: {gate.says.rstrip('.')}." if gate.says else gate.reason


def _plain(text: str) -> str:
    """One line, with nothing that XML forbids."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))


def _add(parent: ElementTree.Element, tag: str, /, *lines: str, **attributes: object) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {k: _plain(str(v)) for k, v in attributes.items()})
    element.text = "\n".join(map(_plain, lines)) or None
    return element
