// Marks each round's receipt as fair or not, and shows its proofs in a dialog.

import { checkDeal } from "./fair_deal.js";
import { onRedraw } from "./live.js";

const dialog = document.getElementById("fair-dialog");
const sheet = dialog.querySelector("textarea");

// What this browser saw and sent in each round, kept in the tab's own storage to outlast a reload.
export const rounds = new Map(JSON.parse(sessionStorage.rounds ?? "[]"));
export const recall = (receipt) => rounds.get(`${receipt.table_id}/${receipt.hand}`);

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

export function offerProofs() {
  document.addEventListener("click", async (event) => {
    const button = event.target.closest("[data-receipt]");
    if (!button) return;
    sheet.value = button.dataset.receipt;
    await showProofs();
    dialog.showModal();
  });
  sheet.addEventListener("input", showProofs);
  onRedraw(() => document.querySelectorAll("[data-receipt]:not([data-verdict])").forEach(markVerdict));
}
