// Unpacks what the page carries, and wires counts and charts to the steps behind them.

function unpack(id) {
  const binary = atob(byId(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const ready = unpack("data").json().then((data) => new Steps(data));
const open = async (listing, tab) => (await ready).open(listing, tab);

document.addEventListener("click", ({ target }) => {
  if (target.dataset.listing) open(target.dataset.listing, target.dataset.tab);
});

// The content security policy allows this script by its hash.
document.head.append(make("script", "", await unpack("library").text()));

const draw = async () => {
  delete document.body.dataset.drawn;
  await drawCharts((await ready).data.charts, open);
  document.body.dataset.drawn = "true";
};
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
await draw();
