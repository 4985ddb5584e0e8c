// The dialog behind a count: a list of steps or pairs, and the chosen one's conversation.
// Whatever a model or a user wrote reaches the page through `make`, as a text node and never as markup.

const PAGE = 200;
const LONG_TEXT = 1000;
const RESULTS = {
  "expected answer": { title: "Expected answer" },
  answer: { title: "The answer given" },
  detail: { title: "Why there is no result" },
  stderr: { title: "The agent's standard error" },
  "expected against actual": { title: "Expected (−) against actual (+)", diff: true },
  changed: { title: "What the reply changed: before (−) and after (+)", diff: true },
  "expected change": { title: "What should have changed: before (−) and after (+)", diff: true },
};

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { onclick });
}

function folded(summary, build) {
  const details = make("details", "", make("summary", "", summary));
  details.addEventListener("toggle", () => details.append(...build()), { once: true });
  return details;
}

function press(chosen) {
  for (const other of chosen.parentNode.children) other.setAttribute("aria-pressed", other === chosen);
}

const byId = (id) => document.getElementById(id);
const grouped = (n) => n.toLocaleString("en-US");
const counted = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;

class Steps {
  constructor(data) {
    this.data = data;
    this.rowsOf = data.cells.map(() => []);
    data.steps.cell.forEach((cell, row) => this.rowsOf[cell].push(row));
    byId("filter").oninput = () => this.list();
    byId("entries").onkeydown = (event) => {
      const next = { ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling };
      if (!next[event.key]) return;
      event.preventDefault();
      next[event.key].focus();
      next[event.key].click();
    };
  }

  step(row) {
    const { steps, cells, texts } = this.data;
    const found = Object.fromEntries(Object.entries(steps).map(([key, column]) => [key, column[row]]));
    const [label, section, task, arm, variant, model] = cells[found.cell].slice(0, 6).map((n) => texts[n]);
    const key = { section, task, arm, variant, model, repeat: cells[found.cell][6] };
    return { ...found, ...key, key, label, outcome: texts[found.outcome], reason: texts[found.reason] };
  }

  open(number, wanted) {
    const { title, paired, uncounted, tabs: packed } = this.data.listings[number];
    const tabs = packed.map(([name, strides]) => [name, unpackRows(strides, paired ? 2 : 1)]);
    const inTotal = tabs.filter(([name]) => !uncounted.includes(name));
    const total = [inTotal.length < tabs.length ? "counted" : "all", inTotal.flatMap(([, entries]) => entries)];
    if (inTotal.length === 1) tabs.sort((a, b) => (b === inTotal[0]) - (a === inTotal[0]));
    else tabs.unshift(total);
    const buttons = tabs.map(([name, entries], index) => {
      const choose = () => {
        press(buttons[index]);
        this.entries = entries;
        this.list();
      };
      return button("tab", choose, `${name} `, make("b", "", grouped(entries.length)));
    });
    byId("steps-title").textContent = title;
    byId("filter").value = "";
    byId("tabs").replaceChildren(...buttons);
    byId("steps").showModal();
    buttons[Math.max(0, tabs.findIndex(([name]) => name === wanted))].click();
    byId("entries").querySelector("button")?.focus();
  }

  list() {
    const wanted = byId("filter").value.trim().toLowerCase();
    const says = (row) => {
      const { task, step, outcome, reason } = this.step(row);
      return `${task} step ${step} ${outcome} ${reason}`.toLowerCase().includes(wanted);
    };
    const entries = wanted ? this.entries.filter((rows) => rows.some(says)) : this.entries;
    const list = byId("entries");
    const extend = (from) => {
      list.append(...entries.slice(from, from + PAGE).map((rows) => this.entry(rows)));
      const rest = entries.length - from - PAGE;
      if (rest <= 0) return;
      const more = button("more", () => (more.remove(), extend(from + PAGE)), `Show more of ${grouped(rest)}`);
      list.append(more);
    };
    list.replaceChildren();
    list.scrollTop = 0;
    extend(0);
    if (entries.length) list.firstChild.click();
    else byId("sides").replaceChildren(make("p", "quiet", "No step matches."));
  }

  entry(rows) {
    const steps = rows.map((row) => this.step(row));
    const { task, step, repeat, cell } = steps[0];
    const held = steps.every((each) => each.cell in this.data.evidence.cells);
    const show = () => {
      press(entry);
      byId("sides").replaceChildren(...rows.map((row) => this.side(row)));
    };
    const place = [task, this.rowsOf[cell].length > 1 && `step ${step}`, repeat > 1 && `repeat ${repeat}`];
    const name = make("span", held ? "" : "quiet", place.filter(Boolean).join(", "));
    const entry = button("entry", show, name, ...steps.map(({ outcome }) => chip(outcome)));
    return entry;
  }

  side(row) {
    const step = this.step(row);
    const held = this.data.evidence.cells[step.cell];
    const side = make("article", "side");
    const others = this.rowsOf[step.cell].map((other) => {
      const { step: number, outcome } = this.step(other);
      const jump = button(`jump ${outcome}`, () => side.replaceWith(this.side(other)), String(number));
      jump.title = `step ${number}: ${outcome}`;
      jump.setAttribute("aria-pressed", other === row);
      return jump;
    });
    const parts = [
      make("h3", "", step.label, " ", chip(step.outcome)),
      make("p", "note", facts(step)),
      others.length > 1 && make("div", "jumps", ...others),
      step.reason && make("p", "reason", step.reason),
      ...(held ? this.evidence(held, step) : leftOut(step)),
    ];
    side.append(...parts.filter(Boolean));
    return side;
  }

  evidence({ results, calls }, { step: number, reason }) {
    const { texts } = this.data.evidence;
    const unsaid = ([kind, text]) => kind !== "detail" || !reason.includes(texts[text]);
    const parts = (results[number] ?? []).filter(unsaid).flatMap(([kind, text]) => [
      make("h4", "", RESULTS[kind].title),
      RESULTS[kind].diff ? diff(texts[text]) : make("pre", "", texts[text]),
    ]);
    const own = calls.filter((call) => call.step === number);
    if (!own.length) parts.push(make("p", "quiet", "No call was made for this step."));
    own.forEach((call, index) => parts.push(...this.call(call, index, own.length)));
    return parts;
  }

  call({ role, sent, tools, reply, ending, attempts }, index, of) {
    const { texts, messages } = this.data.evidence;
    const roles = sent.map((message) => texts[messages[message][0]]);
    // What came since the model last spoke is new in this call; the rest is one click away.
    const news = Math.max(roles.lastIndexOf("assistant"), roles.lastIndexOf("system"), roles.lastIndexOf("text")) + 1;
    const earlier = () => sent.slice(0, news).map((message) => this.message(message));
    const remarks = [attempts > 1 && counted(attempts, "attempt"), ending && ending !== "stop" && ending];
    return [
      make("h4", "", [`${of > 1 ? `Call ${index + 1} of ${of}` : "Call"} to the ${role}`, ...remarks].filter(Boolean).join(" · ")),
      tools !== null && folded("Tools offered", () => [make("pre", "", texts[tools])]),
      news > 0 && folded(`The request begins with ${counted(news, "message")}`, earlier),
      ...sent.slice(news).map((message) => this.message(message)),
      reply === null ? make("p", "quiet", ending ? "The reply held no message." : "No reply came.") : this.message(reply, "reply"),
    ].filter(Boolean);
  }

  message(number, className = "") {
    const { texts, messages } = this.data.evidence;
    const [role, text, otherFields] = messages[number].map((n) => texts[n]);
    return make("div", `message ${className}`, make("b", "", role), text && long(text), otherFields && long(otherFields));
  }
}

function unpackRows(strides, width) {
  const entries = [];
  let row = 0;
  strides.forEach((stride, index) => {
    if (index % width === 0) entries.push([]);
    entries.at(-1).push((row += stride));
  });
  return entries;
}

function chip(outcome) {
  return make("span", `chip ${outcome}`, outcome);
}

function facts({ model, task, step, rounds, input_tokens, output_tokens, cost, seconds }) {
  return [
    model,
    `${task}, step ${step}`,
    rounds > 1 && counted(rounds, "round"),
    input_tokens !== null && output_tokens !== null && `${grouped(input_tokens)} tokens in, ${grouped(output_tokens)} out`,
    cost && `$${cost.toPrecision(2)}`,
    seconds >= 0.05 && `${seconds.toFixed(1)} s`,
  ]
    .filter(Boolean)
    .join(" · ");
}

// A request usually ends with its instruction, so a long text shows both ends and folds the middle.
function long(text) {
  if (text.length <= LONG_TEXT) return make("pre", "", text);
  const head = Math.min(200, text.split("\n", 3).join("\n").length);
  const tail = text.length - Math.min(700, text.slice(-700).split("\n").slice(-10).join("\n").length);
  const unfold = button("more", () => pre.replaceChildren(text), `Show ${counted(tail - head, "more character")}`);
  const pre = make("pre", "", text.slice(0, head), unfold, text.slice(tail));
  return pre;
}

function diff(text) {
  const kinds = { "-": "only-old", "+": "only-new" };
  return make("pre", "diff", ...text.split("\n").map((line) => make("div", kinds[line[0]] ?? "quiet", line)));
}

function leftOut({ key, outcome }) {
  if (outcome === "unfinished") return [make("p", "quiet", "This step has not finished; resuming the run finishes it.")];
  const cell = Object.entries(key).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const code = [
    "from graftbench import load_calls",
    "",
    `calls = load_calls(RUN, ${cell.join(", ")})`,
    'print(calls.to_json(orient="records", indent=2))',
  ];
  return [make("p", "", "This conversation is left out to keep the page small. To read it from the run's folder:"), make("pre", "", code.join("\n"))];
}
