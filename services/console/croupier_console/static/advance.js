// Choices made before one's turn. They live in this page alone, so nobody else can learn of one.
// A choice holds for one bet on one street, and lapses when the bet changes.

import { money } from "./amounts.js";
import { onRedraw } from "./live.js";

const boxes = () => [...document.querySelectorAll("#advance input")];
// The bet that the boxes were last drawn for: a name for it, and what a call would cost.
let facedBet;

function clear(except) {
  for (const box of boxes()) box.checked &&= box === except;
}

function update() {
  const advance = document.getElementById("advance");
  const { bet } = advance.dataset;
  if (bet !== facedBet) clear();
  facedBet = bet;
  const callCents = Number(bet.split(" ")[1] ?? 0);
  for (const label of advance.querySelectorAll("[data-needs-bet]")) {
    label.hidden = !callCents;
    label.querySelector("b").textContent = money(callCents);
  }
  const turn = document.querySelector("form.turn");
  const chosen = boxes().find((box) => box.checked);
  if (!turn || !chosen) return;
  clear();
  const buttons = chosen.dataset.kinds.split(" ").map((kind) => turn.querySelector(`[value=${kind}]`));
  buttons.find(Boolean)?.click();
}

export function takeAdvanceChoices() {
  addEventListener("change", ({ target }) => target.closest("#advance") && clear(target));
  onRedraw(update);
}
