// One step of one arm: how it ended, how its tree differs from the expected one, and every message.

const LONG_TEXT = 1000;
const RESULTS = {
  "expected answer": { title: "Expected answer" },
  answer: { title: "The answer given" },
  detail: { title: "Why there is no result" },
  stderr: { title: "The agent's standard error" },
  "actual against expected": { title: "The actual tree against the expected one", sides: { "-": "actual", "+": "expected" } },
  changed: { title: "What the reply changed", sides: { "-": "before", "+": "after" } },
  "expected change": { title: "What should have changed", sides: { "-": "before", "+": "expected" } },
};

function sideOf(step, held) {
  const kept = held.cells[step.cell.number];
  const measured = [...step.classes, ...step.measures];
  const observed = () => (kept?.facts[step.step] ?? []).map(([name, text]) => [name, held.texts[text]]);
  return make(
    "article",
    "side",
    make("h3", "", step.cell.label, " ", chip(step.outcome)),
    make("p", "note", figuresOf(step)),
    step.reason && make("p", "reason", step.reason),
    kept ? resultsOf(kept, step, held) : leftOut(step),
    measured.length > 0 && [make("h4", "", "What the grader measured"), facts(measured)],
    folded("Tags, and what was observed", () => [facts([...step.tags, ...observed()])]),
    kept && callsOf(kept.calls.filter((call) => call.step === step.step), held),
  );
}

function figuresOf({ cell, step, rounds, input_tokens, output_tokens, cost, seconds }) {
  return joined(
    " · ",
    cell.key.model,
    `${cell.key.task}, step ${step}`,
    rounds > 1 && counted(rounds, "round"),
    input_tokens !== null && output_tokens !== null && `${grouped(input_tokens)} tokens in, ${grouped(output_tokens)} out`,
    cost && `$${cost.toPrecision(2)}`,
    seconds >= 0.05 && `${seconds.toFixed(1)} s`,
  );
}

function facts(pairs) {
  return make("dl", "facts", ...pairs.map(([name, value]) => [make("dt", "", spaced(name)), make("dd", "", value)]));
}

function resultsOf({ results }, { step, reason }, { texts }) {
  const unsaid = ([kind, text]) => kind !== "detail" || !reason.includes(texts[text]);
  return (results[step] ?? []).filter(unsaid).flatMap(([kind, text]) => {
    const { title, sides } = RESULTS[kind];
    return [make("h4", "", title), sides ? diff(texts[text], sides) : long(texts[text])];
  });
}

function diff(text, sides) {
  const lines = text.split("\n").map((line) => {
    const node = make("span", "", line.slice(2).trimStart());
    node.style.paddingLeft = `min(${line.slice(2).search(/\S/)}ch, 40%)`;
    const element = make("div", sides[line[0]] ? "" : "quiet", node);
    element.dataset.side = sides[line[0]] ?? "";
    return element;
  });
  return make("pre", "diff", lines);
}

function callsOf(calls, held) {
  if (!calls.length) return [make("p", "quiet", "No call was made for this step.")];
  return calls.flatMap(({ role, sent, tools, reply, ending, attempts }, index) => {
    const roles = sent.map((number) => held.texts[held.messages[number][0]]);
    // What came since the model last spoke is new in this call; the rest is one click away.
    const news = Math.max(...["assistant", "system", "text"].map((each) => roles.lastIndexOf(each))) + 1;
    const said = (numbers) => numbers.map((number) => message(number, held));
    const which = `${calls.length > 1 ? `Call ${index + 1} of ${calls.length}` : "Call"} to the ${role}`;
    return [
      make("h4", "", joined(" · ", which, attempts > 1 && counted(attempts, "attempt"), ending !== "stop" && ending)),
      tools !== null && folded("Tools offered", () => [make("pre", "", held.texts[tools])]),
      news > 0 && folded(`The request begins with ${counted(news, "message")}`, () => said(sent.slice(0, news))),
      ...said(sent.slice(news)),
      reply === null ? make("p", "quiet", ending ? "The reply held no message." : "No reply came.") : message(reply, held, "reply"),
    ].filter(Boolean);
  });
}

function message(number, { texts, messages }, className = "") {
  const [role, text, otherFields] = messages[number].map((n) => texts[n]);
  return make("div", `message ${className}`, make("b", "", role), text && long(text), otherFields && long(otherFields));
}

// A request usually ends with its instruction, so a long text shows both ends and folds the middle.
function long(text, className = "") {
  if (text.length <= LONG_TEXT) return make("pre", className, text);
  const head = Math.min(200, text.split("\n", 3).join("\n").length);
  const tail = text.length - Math.min(700, text.slice(-700).split("\n").slice(-10).join("\n").length);
  const unfold = button("more", () => refill(pre, text), `Show ${counted(tail - head, "more character")}`);
  const pre = make("pre", className, text.slice(0, head), unfold, text.slice(tail));
  return pre;
}

function leftOut({ cell, outcome }) {
  if (outcome === "unfinished") return make("p", "quiet", "This step has not finished; resuming the run finishes it.");
  const key = Object.entries(cell.key).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const code = [
    "from graftbench import load_calls",
    "",
    `calls = load_calls(RUN, ${key.join(", ")})`,
    'print(calls.to_json(orient="records", indent=2))',
  ];
  return [make("p", "", "This conversation is left out to keep the page small. To read it from the run's folder:"), make("pre", "", code.join("\n"))];
}
