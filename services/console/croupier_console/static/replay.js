// Steps through a finished hand. The server has drawn every step.

import { morph } from "./live.js";

const scenes = document.querySelectorAll(".replay template");
const slider = document.getElementById("step");
const steps = document.getElementById("steps");

function go(where) {
  const now = slider.valueAsNumber;
  slider.value = { first: 1, previous: now - 1, next: now + 1, last: scenes.length }[where] ?? where;
  const place = slider.valueAsNumber - 1;
  morph(document.querySelector("#stage .felt"), scenes[place].content.firstElementChild.cloneNode(true));
  [...steps.children].forEach((step, each) => (step.ariaCurrent = each === place ? "step" : null));
  const current = steps.children[place];
  slider.ariaValueText = current.querySelector(".step-text").textContent;
  steps.scrollTop = current.offsetTop - steps.clientHeight / 2;
}

slider.addEventListener("input", () => go(slider.value));
addEventListener("click", (event) => {
  const button = event.target.closest("[data-go]");
  if (button) go(button.dataset.go);
});
addEventListener("keydown", (event) => {
  const button = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!button || event.altKey || event.target.matches("input") || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  button.click();
});
go("first");
