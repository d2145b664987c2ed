// Records what this browser sees and sends in a round, to check the round's receipt against it.

import { DECK } from "./fair_deal.js";
import { offerProofs, recall, rounds } from "./fair_dialog.js";
import { randomHex } from "./forms.js";
import { onRedraw } from "./live.js";

const ENTROPY_BYTES = 32;
const KEPT_ROUNDS = 1000;
const table = document.querySelector("[data-table]").dataset.table;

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

export function recordDeals() {
  document.addEventListener("submit", (event) => addEntropy(event.target.elements));
  onRedraw(noteOwnCards);
  offerProofs();
}
