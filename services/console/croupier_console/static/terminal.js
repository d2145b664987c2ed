// The table's sliders, keys and posted rules.

import { takeAdvanceChoices } from "./advance.js";
import { money } from "./amounts.js";
import { onRedraw } from "./live.js";
import { recordDeals } from "./deal_record.js";
import { chimeOnTurn } from "./turn_sound.js";

const NUDGES = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 };
const lastBet = `bet ${location.pathname}`;

function showAmount(slider) {
  const { form } = slider;
  slider.ariaValueText = form.querySelector(".chosen").textContent = money(slider.value);
  const total = form.querySelector(".total");
  if (!total) return;
  // A button for several bets shows all that it stakes, side bets included.
  const sideBets = [...form.querySelectorAll("select[data-adds], [data-adds]:checked")];
  const addedCents = sideBets.reduce((sum, field) => sum + Number(field.value), 0);
  const added = form.querySelector(".added");
  added.hidden = !addedCents;
  added.lastElementChild.textContent = money(addedCents);
  total.textContent = money(slider.value * total.dataset.times + addedCents);
}

function slide(slider, cents) {
  slider.value = cents;
  showAmount(slider);
  if ("remember" in slider.dataset) sessionStorage[lastBet] = slider.value;
}

function nudge(slider, steps) {
  slide(slider, slider.valueAsNumber + steps * slider.step);
}

function press(event) {
  const slider = document.querySelector("#controls [type=range]");
  const key = CSS.escape(event.key.toUpperCase());
  const keyed = document.querySelectorAll(`#controls [aria-keyshortcuts="${key}"]`);
  const button = [...keyed].find((each) => each.offsetParent);
  if (event.key === "Enter" && event.target.matches("form input")) {
    // Enter presses the main button. Left alone, the browser would press the first, which folds.
    event.target.form.querySelector(".primary").click();
  } else if (event.key in NUDGES && slider && !event.target.matches("input, select")) {
    nudge(slider, NUDGES[event.key]);
  } else if (button && !event.repeat) {
    button.click();
  } else {
    return;
  }
  event.preventDefault();
}

// Add chips closes once a purchase has changed what may be bought.
function closeAddChipsAfterBuying() {
  const state = () => document.querySelector("#top-up [data-state]")?.dataset.state;
  let sentAt;
  addEventListener("submit", ({ target }) => target.closest("#top-up") && (sentAt = state()));
  onRedraw(() => {
    if (!sentAt || sentAt === state()) return;
    sentAt = null;
    document.getElementById("add-chips").open = false;
  });
}

// On a small screen Add chips opens below the menu, which is at the screen's foot.
function keepAddChipsInView() {
  const panel = document.getElementById("top-up");
  const reveal = () => panel.closest("[open]") && panel.scrollIntoView({ block: "nearest" });
  new ResizeObserver(reveal).observe(panel);
  addEventListener("toggle", reveal, { capture: true });
}

async function showRules(url) {
  const dialog = document.getElementById("rules-dialog");
  const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
  dialog.lastElementChild.replaceChildren(...page.querySelector("main").children);
  dialog.showModal();
}

addEventListener("input", ({ target }) => {
  if (target.type === "range") slide(target, target.value);
  if ("adds" in target.dataset) showAmount(target.form.elements.cents);
});
addEventListener("click", (event) => {
  const { dataset, form, id, href } = event.target;
  if (dataset.cents) slide(form.elements.cents, dataset.cents);
  if (dataset.nudge) nudge(form.elements.cents, Number(dataset.nudge));
  if (id === "open-rules") {
    event.preventDefault();
    showRules(href);
  }
});
addEventListener("keydown", (event) => {
  // A letter typed into a deal's form must not fold the hand.
  const isTyping = event.target.closest("#propose form");
  const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || isTyping);
  if (isOurs && !document.querySelector("dialog[open]")) press(event);
});
onRedraw(() => {
  const slider = document.querySelector("[data-remember]");
  if (slider && sessionStorage[lastBet]) slide(slider, sessionStorage[lastBet]);
});
recordDeals();
closeAddChipsAfterBuying();
keepAddChipsInView();
takeAdvanceChoices();
chimeOnTurn();
