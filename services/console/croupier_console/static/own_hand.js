// A player's own past hand: its fair-deal proof, and word to the console that they are still here.

import { offerProofs } from "./fair_dialog.js";

const TELL_EVERY_MS = 60000;
let toldAt = Date.now();

// Stepping through a hand asks for no page, so it would otherwise count as being idle.
function noteActivity() {
  if (Math.abs(Date.now() - toldAt) < TELL_EVERY_MS) return;
  toldAt = Date.now();
  document.querySelector("form[action='/terminal/active']").requestSubmit();
}

for (const kind of ["pointerdown", "keydown", "wheel"]) addEventListener(kind, noteActivity);
offerProofs();
if (location.hash === "#proof") document.getElementById("proof")?.click();
