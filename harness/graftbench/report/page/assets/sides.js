// The chosen entry. One row of buttons moves both sides of a pair, so they always show the same step.

// A step's place is its number in the whole task, which is the same for an arm that skips steps.
function movesOf(entry) {
  const [first] = entry.steps;
  return (first?.cell.steps ?? []).map(({ place }) =>
    entry.steps.map((side) => side.cell.steps.find((step) => step.place - side.place === place - first.place)),
  );
}

function shownOf(entry, settings) {
  return movesOf(entry).find(([{ step }]) => String(step) === settings.get("step")) ?? entry.steps;
}

function detailOf(entry, settings, held) {
  if (!entry.steps.length) return [make("h3", "", idOf(entry), " ", chip(entry.tab)), contestOf(held.probes[entry.probe], held)];
  const shown = shownOf(entry, settings);
  const [{ cell, step, instruction }] = shown;
  const jumps = movesOf(entry).map((sides) => {
    const [{ step: number }] = sides;
    const outcomes = sides.map((side) => side?.outcome ?? "none");
    const marks = make("i", "", outcomes.map((outcome) => make("span", `dot ${outcome}`)));
    const jump = button("jump", () => go({ step: String(number) }), String(number), marks);
    jump.title = jump.ariaLabel = `step ${number}: ${outcomes.join(", ")}`;
    jump.tabIndex = number === step ? 0 : -1;
    return pressed(jump, number === step);
  });
  const contest = held.cells[cell.number]?.contests?.[step];
  const absent = (side) => make("article", "side", make("h3", "", side.cell.label), make("p", "quiet", "This side has no such step."));
  return [
    jumps.length > 1 && make("div", "jumps", make("span", "note", "Step"), jumps),
    contest ? contestOf(contest, held) : [make("h4", "", "The request, as planned"), long(instruction, "prose")],
    make("div", "sides", shown.map((side, n) => (side ? sideOf(side, held) : absent(entry.steps[n])))),
  ];
}
