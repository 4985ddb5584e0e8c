// What is on screen follows from the address alone, so any view can be sent to someone, and Back undoes a change.
// An address is a section, settings, or both: #gates&sort.t2=3d&list=all&q=undo

const watchers = [];
const view = () => new URLSearchParams(location.hash.slice(1));
const showView = () => watchers.forEach((watcher) => watcher(view()));

function watch(watcher) {
  watchers.push(watcher);
  watcher(view());
}

// An empty value takes its key away. Typing and arrow keys `replace`, or Back would have to undo each stroke.
function go(changes, { replace = false, section = sectionOf(view()) } = {}) {
  const settings = Object.entries({ ...Object.fromEntries(view()), ...changes }).filter(([, value]) => value);
  const hash = [section, new URLSearchParams(settings).toString()].filter(Boolean).join("&");
  if (hash !== location.hash.slice(1)) history[replace ? "replaceState" : "pushState"](null, "", `#${hash}`);
  showView();
}

function sectionOf(settings) {
  return [...settings].find(([, value]) => !value)?.[0];
}

// A link adds to the view, so that tables stay sorted.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const wanted = new URLSearchParams(link.getAttribute("href").slice(1));
  const section = sectionOf(wanted);
  go(Object.fromEntries(wanted), { section });
  if (section) visit(section);
});

function visit(section) {
  const target = document.getElementById(section);
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

addEventListener("popstate", showView);
if (location.hash.includes("&")) visit(sectionOf(view()));
