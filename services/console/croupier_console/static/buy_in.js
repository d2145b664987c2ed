// Keeps a table's buy-in forms to what will be accepted. The table's stream knows nothing of the
// player's balance and limits, so the forms are fetched apart from it.

import { onRedraw } from "./live.js";
import { sessionEnded } from "./session.js";

// The cage can change a balance or a limit at any time.
const ASK_EVERY_MS = 5000;
// For each place of a form: the table's state when it was last asked for, and that request.
const asked = new WeakMap();

async function refresh(slot, place) {
  const request = new AbortController();
  asked.get(place)?.request.abort();
  asked.set(place, { state: slot.dataset.state, request });
  try {
    const response = await fetch(slot.dataset.buyIn, { signal: request.signal, redirect: "error" });
    if (response.ok) show(place, await response.text());
  } catch {
    // The page already says when the console is out of reach, and the timer asks again.
  }
}

function show(place, html) {
  const drawn = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const [shown, fresh] = [place.firstElementChild, drawn.firstElementChild];
  const identity = (element) => element.dataset.keep ?? element.textContent;
  if (shown && (shown.ariaBusy === "true" || identity(shown) === identity(fresh))) return;
  const controls = () => [...place.querySelectorAll("button, input:not([type=hidden])")];
  const focused = controls().indexOf(document.activeElement);
  place.replaceChildren(fresh);
  controls()[focused]?.focus();
  if (shown?.elements && fresh.elements) keepChoices(shown, fresh);
}

// A new range keeps the player's amount, or the nearest that it allows.
function keepChoices(old, form) {
  for (const box of form.querySelectorAll("[type=checkbox]")) {
    box.checked = old.elements[box.name]?.checked ?? box.checked;
  }
  const [chosen, slider] = [old.elements.cents, form.elements.cents];
  if (!chosen || !slider || chosen.value === chosen.defaultValue) return;
  slider.value = chosen.value;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
}

function refreshSlots(isDue) {
  if (document.hidden || sessionEnded.aborted) return;
  for (const slot of document.querySelectorAll("[data-buy-in]")) {
    const place = slot.firstElementChild;
    const isFolded = slot.closest("details:not([open])");
    if (!isFolded && (isDue || asked.get(place)?.state !== slot.dataset.state)) refresh(slot, place);
  }
}

// A form that has been answered may offer something else now, such as a place on a list.
new MutationObserver((changes) => {
  const isAnswered = ({ target }) => target.ariaBusy === "false" && target.closest("[data-buy-in]");
  if (changes.some(isAnswered)) refreshSlots(true);
}).observe(document.body, { subtree: true, attributeFilter: ["aria-busy"] });
addEventListener("toggle", () => refreshSlots(true), { capture: true });
onRedraw(() => refreshSlots(false));
setInterval(() => refreshSlots(true), ASK_EVERY_MS);
