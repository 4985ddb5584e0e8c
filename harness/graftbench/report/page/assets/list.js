// The dialog behind a count: its list, narrowed and opened as the address says.

const PAGE = 50;
const dialog = byId("steps");
const AT_START = { at: "", step: "" };
const UNFILTERED = Object.fromEntries(FILTERS.map(({ key }) => [key, ""]));
const CLOSED = { list: "", tab: "", q: "", replies: "", ...UNFILTERED, ...AT_START };

let listing, entries, chosen, lastAsked;

async function showList(settings) {
  lastAsked = settings;
  const id = settings.get("list");
  if (!id) {
    listing = null;
    return dialog.close();
  }
  dialog.ariaBusy = true;
  const replies = settings.get("replies") && settings.get("q") ? await conversations() : null;
  if (lastAsked !== settings) return;
  if (listing?.id !== id) {
    listing = listingOf(id) ?? { id, title: "This report has no such list", kind: "step", counted: [], tabs: [], entries: [] };
    byId("steps-title").textContent = listing.title;
    byId("filtering").hidden = listing.kind === "calibration pair";
    byId("detail").replaceChildren(make("p", "quiet", "Opening the conversations…"));
  }
  const tab = settings.get("tab");
  const inTab = listing.entries.filter((entry) => (tab ? entry.tab === tab : listing.counted.includes(entry.tab)));
  entries = matching(inTab, settings, replies);
  chosen = settings.has("at") ? Math.max(0, entries.findIndex((entry) => idOf(entry) === settings.get("at"))) : 0;
  showTabs(tab);
  showFilters(settings, inTab.length);
  showEntries();
  if (!dialog.open) {
    dialog.showModal();
    (id === "all" && !entries.length ? byId("search") : dialog.querySelector(".entry[aria-pressed=true]"))?.focus();
  }
  // The list is on screen before the conversations are unpacked.
  await new Promise((resume) => (unpacking ? resume() : requestAnimationFrame(() => setTimeout(resume))));
  const held = entries.length ? await conversations() : null;
  if (lastAsked !== settings) return;
  const advice = settings.get("q") && !replies ? " The replies were not searched." : "";
  refill(byId("detail"), ...(held ? detailOf(entries[chosen], settings, held) : [make("p", "quiet", `Nothing matches.${advice}`)]));
  byId("detail").scrollTop = 0;
  dialog.ariaBusy = false;
}

function showTabs(current) {
  const sizeOf = (names) => listing.entries.filter((entry) => names.includes(entry.tab)).length;
  const whole = listing.tabs.every((name) => listing.counted.includes(name)) ? "all" : "counted";
  const tabs = [["", whole, sizeOf(listing.counted)], ...listing.tabs.map((name) => [name, name, sizeOf([name])])];
  const buttons = tabs.map(([tab, name, size]) =>
    pressed(button("tab", () => go({ tab, ...AT_START }), `${name} `, make("b", "", grouped(size))), tab === (current ?? "")),
  );
  refill(byId("tabs"), listing.tabs.length > 1 && buttons);
}

function showFilters(settings, unfiltered) {
  byId("search").value = settings.get("q") ?? "";
  byId("replies").checked = settings.has("replies");
  showChoices();
  const removers = FILTERS.filter(({ key }) => settings.get(key)).map(({ key, title }) => {
    const remover = button("tab", () => go({ [key]: "" }), `${title}: ${settings.get(key)} ×`);
    return Object.assign(remover, { title: "Remove this filter" });
  });
  const of = entries.length < unfiltered ? `${grouped(entries.length)} of ` : "";
  refill(byId("matches"), make("b", "", of + counted(unfiltered, listing.kind)), removers);
}

// Finding the choices means reading every entry, so it waits until the filters are unfolded.
function showChoices() {
  if (!listing || !byId("filtering").open) return;
  listing.filters ??= FILTERS.flatMap((filter) => {
    const options = choicesOf(filter, listing.entries).map((choice) => new Option(choice, choice));
    const select = Object.assign(make("select", "", new Option("any", ""), options), { name: filter.key });
    select.onchange = () => go({ [filter.key]: select.value, ...AT_START });
    return options.length ? make("label", "", filter.title, select) : [];
  });
  if (byId("filters").firstChild !== listing.filters[0]) byId("filters").replaceChildren(...listing.filters);
  for (const select of byId("filters").querySelectorAll("select")) select.value = view().get(select.name) ?? "";
}

function showEntries() {
  const from = chosen - (chosen % PAGE);
  const varies = (of) => listing.entries.some(({ steps: [step] }) => step && of(step.cell) !== of(listing.entries[0].steps[0].cell));
  const [arms, models] = [varies((cell) => cell.label), varies((cell) => cell.key.model)];
  const buttons = entries.slice(from, from + PAGE).map((entry, n) => {
    const [first] = entry.steps;
    const { task, model, repeat } = first?.cell.key ?? { task: idOf(entry) };
    const name = joined(", ", task, listing.kind !== "task" && first?.cell.steps.length > 1 && `step ${first.step}`, repeat > 1 && `repeat ${repeat}`);
    const whose = joined(" on ", arms && first.cell.label, models && model);
    // Where a list is about something other than how steps ended, that is what an entry says.
    const words = /judged|calibration/.test(listing.kind) || ["yes", "no"].includes(entry.tab) ? [entry.tab] : entry.steps.map(({ outcome }) => outcome);
    const element = button("entry", () => choose(from + n), make("span", "", name, whose && make("small", "", whose)), words.map(chip));
    element.tabIndex = from + n === chosen ? 0 : -1;
    return pressed(element, from + n === chosen);
  });
  refill(byId("entries"), buttons);
  buttons[chosen - from]?.scrollIntoView({ block: "nearest" });
  const turn = (name, to) => Object.assign(button("tab", () => choose(to), name), { name, disabled: !entries[to] });
  const range = `${grouped(from + 1)} to ${grouped(from + buttons.length)}`;
  refill(byId("pages"), entries.length > PAGE && [turn("Previous", from - PAGE), range, turn("Next", from + PAGE)]);
}

function choose(index, how) {
  if (entries[index]) go({ at: idOf(entries[index]), step: "" }, how);
}

function stepBy(distance) {
  if (!entries[chosen]?.steps.length) return;
  const [{ cell, step }] = shownOf(entries[chosen], view());
  if (cell.steps[step - 1 + distance]) go({ step: String(step + distance) }, { replace: true });
}

// On the document, so that the arrows work wherever the last click left the focus.
document.addEventListener("keydown", (event) => {
  if (!dialog.open || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || event.target.matches("select")) return;
  const [down, right] = [{ ArrowUp: -1, ArrowDown: 1 }[event.key], { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
  if (down) choose(chosen + down, { replace: true });
  else if (right && event.target !== byId("search")) stepBy(right);
  else return;
  event.preventDefault();
});

byId("search").oninput = ({ target }) => go({ q: target.value, ...AT_START }, { replace: view().has("q") });
byId("replies").onchange = ({ target }) => go({ replies: target.checked && "yes", ...AT_START });
byId("filtering").ontoggle = showChoices;
byId("close").onclick = () => go(CLOSED);
dialog.onclose = () => !dialog.open && go(CLOSED);
byId("find").onsubmit = (event) => {
  event.preventDefault();
  go({ list: "all", q: event.target.elements[0].value });
  event.target.reset();
};

watch(showList);
document.body.dataset.ready = "true";
