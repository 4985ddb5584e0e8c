// Whatever a model or a user wrote reaches the page through `make`, as a text node and never as markup.

const byId = (id) => document.getElementById(id);
const grouped = (n) => n.toLocaleString("en-US");
const counted = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;
const joined = (separator, ...parts) => parts.filter(Boolean).join(separator);
const spaced = (name) => name.replaceAll("_", " ");

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}

function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { onclick });
}

function pressed(element, isPressed) {
  element.setAttribute("aria-pressed", isPressed);
  return element;
}

function chip(word) {
  return make("span", `chip ${word}`, word);
}

function folded(summary, build) {
  const details = make("details", "", make("summary", "", summary));
  details.addEventListener("toggle", () => details.append(...build()), { once: true });
  return details;
}

// If the focus was on something that is replaced, it passes to its successor, so the keyboard keeps its place.
function refill(parent, ...children) {
  const hadFocus = parent !== document.activeElement && parent.contains(document.activeElement);
  const { name } = document.activeElement;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (!hadFocus) return;
  const named = [...parent.querySelectorAll("[name]:enabled")].find((each) => each.name === name);
  (named ?? parent.querySelector("[aria-pressed=true]") ?? byId("detail")).focus({ preventScroll: true });
}
