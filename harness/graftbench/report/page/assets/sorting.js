// A column's heading sorts its table: one way, then the other, then as it was.

const collator = new Intl.Collator("en", { numeric: true });

function sortKey(cell) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  if (cell.matches(".words, th") && !cell.dataset.value) return text;
  const number = parseFloat(text.replace(/^[<$]|,/g, ""));
  // "<0.0001" is less than 0.0001.
  return Number.isNaN(number) ? text : text[0] === "<" ? number * 0.999 : number;
}

// What is no number, such as "unknown", comes last in both directions.
function inOrder(a, b, direction) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return direction * (typeof a === "number" ? a - b : collator.compare(a, b));
}

for (const table of document.querySelectorAll("table.figures[id]")) {
  const [key, headings, rows] = [`sort.${table.id}`, [...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  let shown = null;
  headings.forEach((heading, column) =>
    heading.querySelector(".sort")?.addEventListener("click", () => {
      const turns = heading.matches(".words") ? [`${column}a`, `${column}d`] : [`${column}d`, `${column}a`];
      go({ [key]: turns[turns.indexOf(shown) + 1] });
    }),
  );
  watch((settings) => {
    if (settings.get(key) === shown) return;
    shown = settings.get(key);
    const column = parseInt(shown);
    const direction = shown?.endsWith("d") ? -1 : 1;
    const keyed = rows.map((row) => [row.cells[column] ? sortKey(row.cells[column]) : 0, row]);
    table.tBodies[0].append(...keyed.sort(([a], [b]) => inOrder(a, b, direction)).map(([, row]) => row));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[column]?.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    if (shown) table.closest("details")?.setAttribute("open", "");
  });
}
