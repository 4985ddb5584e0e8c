"""From the rows of two arms to pairs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graftbench.analysis.cells import Errors, is_true, require_plain_numbers, score_in, unreadable
from graftbench.analysis.compared_arms import Arm, Question, require_column
from graftbench.core.errors import InputError
from graftbench.study.files.table import Row, Table

REPEAT_COLUMNS = ("repeat", "epoch")
_INPUT_COLUMNS = ("input", "question")


class Result(NamedTuple):
    table: Table
    row: Row
    score: float | None
    """1 and 0 are solved and not solved."""
    blocked: bool
    rerolled: bool
    error: str


_Key = tuple[str, ...]
Results = dict[_Key, list[Result | None]]


def pairing_of(arms: Sequence[Arm], question: Question) -> Sequence[str]:
    """The columns that the two rows of a pair share."""
    names = question.pair_by or ["task"]
    repeated = False
    for arm in arms:
        table = arm.file.table
        columns = [require_column(table, name, "--pair-by") for name in names]
        if set(table.find(question.arm_column)) & set(columns):
            raise InputError(
                f'--pair-by cannot hold "{question.arm_column}", which is what a pair differs in.'
            )
        repeated |= len({row.at(columns[0]) for row in arm.rows}) < len(arm.rows)
    if question.pair_by or not repeated:
        return names
    return [*names, *[name for name in REPEAT_COLUMNS if all(arm.file.table.find(name) for arm in arms)][:1]]


def pair_up(arms: Sequence[Arm], pair_by: Sequence[str], question: Question) -> Results:
    results: Results = {}
    for side, arm in enumerate(arms):
        table = arm.file.table
        keys = [table.column(name) for name in pair_by]
        for result in _results(arm):
            key = tuple(map(result.row.at, keys))
            if not key[0]:
                raise InputError(f"{table.path}, {result.row.place}: {pair_by[0]} is empty; fill it in.")
            sides = results.setdefault(key, [None, None])
            if earlier := sides[side]:
                raise _duplicate(arm, pair_by, question, earlier.row, result.row)
            sides[side] = result
    if arms[0].file.table is not arms[1].file.table:
        _require_same_tasks(arms, results, pair_by)
        return results
    order = {id(row): place for place, row in enumerate(arms[0].file.rows)}
    return dict(sorted(results.items(), key=lambda item: min(order[id(r.row)] for r in item[1] if r)))


def is_numeric(arms: Sequence[Arm], results: Results, question: Question) -> bool:
    """Whether the results are scores, and not just solved or not."""
    scored = [(arm, r) for sides in results.values() for arm, r in zip(arms, sides, strict=True) if r]
    others = [(arm.file, r) for arm, r in scored if r.score not in (0, 1, None)]
    if not others:
        return False
    for arm in arms:
        require_plain_numbers(arm.file.table, arm.rows, arm.file.column)
    file, first = others[0]
    # A few other numbers among the 1s and 0s of a column called `success` are more likely slips.
    meant = question.success_column or file.harness or file.score.casefold() != "success"
    if not meant and 4 * len(others) < len(scored):
        more = f" (if these are numeric scores, add --score {file.score})"
        raise unreadable(file.table, first.row, file.column, "1 or 0, true or false, pass or fail", more)
    return True


def clusters_of(results: Results, cluster_by: Sequence[str]) -> dict[_Key, _Key]:
    columns: dict[int, list[int]] = {}

    def cluster(result: Result) -> _Key:
        if id(result.table) not in columns:
            columns[id(result.table)] = [result.table.column(name) for name in cluster_by]
        return tuple(map(result.row.at, columns[id(result.table)]))

    found = {}
    for key, sides in results.items():
        one, *partner = filter(None, sides)
        found[key] = cluster(one) or key
        if not found[key][0]:
            raise InputError(
                f"{one.table.path}, {one.row.place}: {cluster_by[0]} is empty; fill in its cluster."
            )
        for other in partner:
            if cluster(other) != cluster(one):
                raise InputError(
                    f"{other.table.path}, {other.row.place}: {','.join(cluster_by)} differs from its "
                    f"partner's ({one.row.place}); "
                    "--cluster-by needs a column that both rows of a pair share."
                )
    return found


def _results(arm: Arm) -> Iterator[Result]:
    table, column = arm.file.table, arm.file.column
    errors, outcomes = Errors(table, column), table.find("outcome")
    doubts = table.find("rerolled"), table.find("unchecked")
    for row in arm.rows:
        # A log's reader has already told errors from results.
        error = row.at(errors.messages[0]) if arm.file.harness else errors.of(row)
        score = None if error else score_in(table, row, column)
        rerolled, unchecked = (any(is_true(row.at(c)) for c in own) for own in doubts)
        if any(row.at(outcome) == "blocked" for outcome in outcomes) and score is None and not unchecked:
            yield Result(table, row, 0.0, True, rerolled, "")
        else:
            yield Result(table, row, None if unchecked else score, False, rerolled, error)


def _require_same_tasks(arms: Sequence[Arm], results: Results, pair_by: Sequence[str]) -> None:
    first, second = (arm.file.table for arm in arms)
    both = f"{first.path} and {second.path}"
    pairs = [(key, one.row, other.row) for key, (one, other) in results.items() if one and other]
    if not pairs:
        raise InputError(f"{both} have no {pair_by[0]} in common; give two runs of the same tasks.")
    name = next((name for name in _INPUT_COLUMNS if first.find(name) and second.find(name)), None)
    if name is None or bool(arms[0].file.harness) != bool(arms[1].file.harness):
        return
    here, there = first.find(name)[0], second.find(name)[0]
    texts = ((key, one.at(here), other.at(there)) for key, one, other in pairs)
    if unlike := [(key, a, b) for key, a, b in texts if a and b and a != b]:
        key, a, b = unlike[0]
        alike = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
        start = max(0, alike - 25)
        shown = " against ".join(f"'{'...' * bool(start)}{text[start : start + 60]}'" for text in (a, b))
        raise InputError(
            f"{both} have the same ids but different inputs in {len(unlike):,} of {len(pairs):,} pairs, as "
            f"{pair_by[0]} {key[0]}: {' '.join(shown.split())}; "
            "give two runs of the same tasks, in the same order."
        )


def _duplicate(arm: Arm, pair_by: Sequence[str], question: Question, earlier: Row, row: Row) -> InputError:
    table, success = arm.file.table, arm.file.column
    pair = ", ".join(f"{name}={row.at(table.column(name))}" for name in pair_by)
    skipped = {success, *table.find(question.arm_column)}
    differing = [i for i in range(len(table.columns)) if i not in skipped and row.at(i) != earlier.at(i)]
    # Columns of the design (model, step) come before measurements in nearly every export.
    apart = [table.columns[i] for i in [i for i in differing if i < success][:1] or differing[:3]]
    cure = (
        f"they differ in {', '.join(apart)}, so add what tells them apart to --pair-by or --where"
        if apart
        else "delete one, or number them in a repeat column and add that to --pair-by"
    )
    return InputError(
        f"{table.path}, {row.place}: arm {arm.name} already has a result for {pair} "
        f"({earlier.place}); {cure}."
    )
