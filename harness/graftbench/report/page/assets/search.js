// Which entries match the words and the filters of a view. Any tag, and any class that a grader gives, is a filter.

const MOST_CHOICES = 300;
const collect = (field) => new Set([...new Set(steps.map((step) => step[field]))].flatMap((map) => [...map.keys()]));

const FILTERS = [
  { key: "arm", title: "arm", of: (step) => step.cell.label },
  { key: "model", title: "model", of: (step) => step.cell.key.model },
  { key: "solved", title: "solved", of: ({ success }) => (success === null ? "" : success ? "yes" : "no") },
  { key: "outcome", title: "outcome", of: (step) => step.outcome },
  { key: "kind", title: "kind of failure", of: (step) => step.kind },
  { key: "task", title: "task", of: (step) => step.cell.key.task },
  ...[["tag", "tags"], ["metric", "classes"]].flatMap(([prefix, field]) =>
    [...collect(field)].map((name) => ({ key: `${prefix}.${name}`, title: spaced(name), of: (step) => step[field].get(name) })),
  ),
];

// The values that a filter has among these entries, if there is a choice to make.
function choicesOf(filter, entries) {
  const found = new Set();
  for (const entry of entries) for (const step of entry.steps) found.add(filter.of(step) || "");
  return found.size > 1 && found.size <= MOST_CHOICES ? [...found].filter(Boolean).sort(collator.compare) : [];
}

function textsOf(step) {
  const { label, key } = step.cell;
  return (step.texts ??= [
    ...[key.task, label, key.model, step.outcome, step.kind, step.reason, step.instruction],
    ...step.tags.values(),
    ...step.classes.values(),
  ]);
}

function repliesOf({ cell, step }, { cells, messages, texts }) {
  const own = (cells[cell.number]?.calls ?? []).filter((call) => call.step === step && call.reply !== null);
  return own.flatMap((call) => messages[call.reply].slice(1).map((n) => texts[n]));
}

// Steps share most of their texts, so each is read once.
function finderOf(word) {
  const known = new Map();
  return (text) => known.get(text) ?? known.set(text, text.toLowerCase().includes(word)).get(text);
}

// Every word must occur, in any order; words in quotes must occur together. `held` brings in the replies.
function matching(entries, settings, held) {
  const words = (settings.get("q") ?? "").toLowerCase().match(/["“][^"“”]+["”]|[^\s"“”]+/g) ?? [];
  const finders = words.map((word) => finderOf(word.replace(/["“”]/g, "")));
  const filters = FILTERS.filter(({ key }) => settings.get(key)).map(({ key, of }) => [of, settings.get(key)]);
  const matches = (step) =>
    filters.every(([of, wanted]) => of(step) === wanted) &&
    finders.every((finds) => textsOf(step).some(finds) || (held && repliesOf(step, held).some(finds)));
  return entries.filter((entry) => (entry.steps.length ? entry.steps.some(matches) : finders.every((finds) => finds(idOf(entry)))));
}
