// The table's sliders, keys and posted rules.

import { onRedraw } from "./live.js";
import { recordDeals } from "./deal_record.js";

const NUDGES = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 };
const money = new Intl.NumberFormat(document.documentElement.lang, { minimumFractionDigits: 2 });
const lastBet = `bet ${location.pathname}`;

function showAmount(slider) {
  slider.ariaValueText = money.format(slider.value / 100);
  slider.form.querySelector(".chosen").textContent = slider.ariaValueText;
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
  const button = document.querySelector(`#controls [aria-keyshortcuts="${key}"]`);
  if (event.key === "Enter" && event.target.matches("input")) {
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

async function showRules(url) {
  const dialog = document.getElementById("rules-dialog");
  const page = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
  dialog.lastElementChild.replaceChildren(...page.querySelector("main").children);
  dialog.showModal();
}

addEventListener("input", ({ target }) => target.type === "range" && slide(target, target.value));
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
  const isOurs = !(event.ctrlKey || event.metaKey || event.altKey);
  if (isOurs && !document.querySelector("dialog[open]")) press(event);
});
onRedraw(() => {
  const slider = document.querySelector("[data-remember]");
  if (slider && sessionStorage[lastBet]) slide(slider, sessionStorage[lastBet]);
});
recordDeals();
