// What every page does.

import { sendFormsInPlace } from "./forms.js";
import { followLive, onRedraw } from "./live.js";
import { guardSignatures } from "./passwords.js";
import { catchSecondClicks } from "./second_click.js";
import { watchSession } from "./session.js";

const TICK_MS = 250;

function timeLeft(seconds) {
  return seconds < 100 ? seconds : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

// Counts down each turn's clock. The dealer sends the time left and not a deadline, so it does not
// matter if this machine's clock is wrong.
function runClocks() {
  // For each clock: the time that it was last given, and when that was.
  const given = new WeakMap();
  const tick = () => {
    for (const clock of document.querySelectorAll("[data-clock]")) {
      const time = clock.dataset.clock;
      if (given.get(clock)?.time !== time) given.set(clock, { time, at: performance.now() });
      const [givenMs, wholeMs] = time.split("/");
      const leftMs = Math.max(0, givenMs - (performance.now() - given.get(clock).at));
      clock.style.setProperty("--left", leftMs / wholeMs);
      clock.classList.toggle("short", leftMs < 8000);
      if (clock.role === "timer") clock.textContent = timeLeft(Math.ceil(leftMs / 1000));
    }
  };
  onRedraw(tick);
  setInterval(tick, TICK_MS);
}

watchSession();
catchSecondClicks();
guardSignatures();
sendFormsInPlace();
document.querySelector("[data-print]")?.addEventListener("click", () => print());
const live = document.querySelector("[data-live]");
if (live) {
  runClocks();
  followLive(live.dataset.live);
}
