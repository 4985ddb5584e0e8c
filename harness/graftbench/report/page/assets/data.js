// Unpacks what the page carries: every step at once, and the conversations when one is first wanted.

function unpack(id) {
  const binary = atob(byId(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function stepsOf({ steps: columns, cells, texts, sets }) {
  const cellsOf = cells.map((numbers, number) => {
    const [label, section, task, arm, variant, model] = numbers.slice(0, 6).map((n) => texts[n]);
    return { number, label, key: { section, task, arm, variant, model, repeat: numbers[6] }, steps: [] };
  });
  const maps = sets.map((pairs) => new Map(pairs));
  const names = Object.keys(columns);
  return columns.cell.map((cell, row) => {
    const step = {};
    for (const name of names) step[name] = columns[name][row];
    for (const name of ["instruction", "outcome", "reason", "kind"]) step[name] = texts[step[name]];
    for (const name of ["tags", "classes", "measures"]) step[name] = maps[step[name]];
    step.cell = cellsOf[cell];
    step.cell.steps.push(step);
    return step;
  });
}

// A listing's entries are steps, pairs of steps, or a judge's calibration pairs.
function listingOf(id) {
  if (id === "all") {
    const entries = steps.map((step) => entryOf("", [step]));
    return { id, title: "All steps", kind: "step", counted: [""], tabs: [""], entries };
  }
  if (!Object.hasOwn(data.listings, id)) return null;
  const { tabs, width, ...listing } = data.listings[id];
  const entries = tabs.flatMap(([tab, strides]) => {
    let row = 0;
    const rows = strides.map((stride) => (row += stride));
    if (listing.kind === "calibration pair") return rows.map((probe) => ({ tab, steps: [], probe, id: data.probes[probe] }));
    const own = rows.map((each) => steps[each]);
    return Array.from({ length: own.length / width }, (_, n) => entryOf(tab, own.slice(n * width, (n + 1) * width)));
  });
  return { ...listing, id, tabs: tabs.map(([name]) => name), entries };
}

// failures.py names its examples in the same way.
function entryOf(tab, own) {
  const [{ step, cell }] = own;
  return { tab, steps: own, id: [cell.key.task, step, cell.label, cell.key.model, cell.key.repeat].join("/") };
}

let unpacking;
const conversations = () => (unpacking ??= unpack("evidence"));

const data = await unpack("data");
const steps = stepsOf(data);
