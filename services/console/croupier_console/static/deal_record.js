// Records what this browser sees and sends in a round, to check the round's receipt against it.

import { DECK, checkDeal } from "./fair_deal.js";
import { randomHex } from "./forms.js";
import { onRedraw } from "./live.js";

const ENTROPY_BYTES = 32;
const KEPT_ROUNDS = 50;
const table = document.querySelector("[data-table]").dataset.table;
const dialog = document.getElementById("fair-dialog");
const sheet = dialog.querySelector("textarea");

// Each round's record, kept in the tab's own storage so that it outlasts a reload.
const rounds = new Map(JSON.parse(sessionStorage.rounds ?? "[]"));
const recall = (receipt) => rounds.get(`${receipt.table_id}/${receipt.hand}`);

function remember(hand, round) {
  rounds.set(`${table}/${hand}`, round);
  sessionStorage.rounds = JSON.stringify([...rounds].slice(-KEPT_ROUNDS));
}

// Puts random bytes in a bet's form, once only, so that a bet sent again is the same bet.
function addEntropy({ commitment, entropy }) {
  if (!entropy || entropy.value) return;
  entropy.value = randomHex(ENTROPY_BYTES);
  const hand = commitment.dataset.hand;
  const seat = Number(document.querySelector(".seat.own").dataset.seat);
  const round = recall({ table_id: table, hand }) ?? { commitment: commitment.value, entropies: [] };
  remember(hand, { ...round, seat, entropies: [...round.entropies, entropy.value] });
}

function noteOwnCards() {
  const hand = document.getElementById("stage").dataset.hand;
  const round = recall({ table_id: table, hand });
  const shown = [...document.querySelectorAll("#own-cards [data-card]")];
  const cards = shown.map((card) => DECK[card.dataset.card]).join("");
  if (round && cards && !round.cards) remember(hand, { ...round, cards });
}

async function markVerdict(button) {
  button.dataset.verdict = "";
  const proofs = await checkDeal(button.dataset.receipt, recall);
  button.dataset.verdict = Object.values(proofs).every(Boolean) ? "fair" : "unfair";
  button.textContent = dialog.dataset[button.dataset.verdict];
}

async function showProofs() {
  const proofs = await checkDeal(sheet.value, recall);
  for (const line of dialog.querySelectorAll("[data-proof]")) {
    line.hidden = !(line.dataset.proof in proofs);
    line.dataset.verdict = proofs[line.dataset.proof] ? "fair" : "unfair";
  }
}

export function recordDeals() {
  document.addEventListener("submit", (event) => addEntropy(event.target.elements));
  document.addEventListener("click", async (event) => {
    const button = event.target.closest("[data-receipt]");
    if (!button) return;
    sheet.value = button.dataset.receipt;
    await showProofs();
    dialog.showModal();
  });
  sheet.addEventListener("input", showProofs);
  onRedraw(() => {
    noteOwnCards();
    document.querySelectorAll("[data-receipt]:not([data-verdict])").forEach(markVerdict);
  });
}
