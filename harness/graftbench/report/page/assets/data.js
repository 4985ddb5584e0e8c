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
    const entries = steps.map((step) => ({ tab: "", steps: [step] }));
    return { id, title: "All steps", kind: "step", counted: [""], tabs: [""], entries };
  }
  if (!Object.hasOwn(data.listings, id)) return null;
  const { tabs, width, ...listing } = data.listings[id];
  const entries = tabs.flatMap(([tab, strides]) => {
    let row = 0;
    const rows = strides.map((stride) => (row += stride));
    if (listing.kind === "calibration pair") return rows.map((probe) => ({ tab, steps: [], probe }));
    const own = rows.map((each) => steps[each]);
    return Array.from({ length: own.length / width }, (_, n) => ({ tab, steps: own.slice(n * width, (n + 1) * width) }));
  });
  return { ...listing, id, tabs: tabs.map(([name]) => name), entries };
}

// What an address calls an entry. failures.py names its examples in the same way.
function idOf({ probe, steps: [first] }) {
  if (!first) return data.probes[probe];
  const { task, model, repeat } = first.cell.key;
  return [task, first.step, first.cell.label, model, repeat].join("/");
}

let unpacking;
const conversations = () => (unpacking ??= unpack("evidence"));

const data = await unpack("data");
const steps = stepsOf(data);
