// Keeps a tournament's part of a page up to date, counts its clocks down, and follows a player
// who is moved to another table.

import { refetch } from "./refetch.js";
import { sessionEnded } from "./session.js";

const ASK_EVERY_MS = 2000;
const TICK_MS = 250;
// Long enough to see how the last hand ended.
const MOVE_AFTER_MS = 1500;
const SAY_MOVED_MS = 6000;
// For each clock: the time that it was last given, and when that was.
const given = new WeakMap();
const part = () => document.querySelector("[data-refetch]");
let timer, isAsking, wantsFresh, isMoving, standing;

function timeLeft(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

function tick() {
  for (const clock of document.querySelectorAll("[data-countdown]")) {
    const time = clock.dataset.countdown;
    if (given.get(clock)?.time !== time) given.set(clock, { time, at: performance.now() });
    const leftMs = Math.max(0, time - (performance.now() - given.get(clock).at));
    clock.textContent = timeLeft(Math.ceil(leftMs / 1000));
  }
}

// One request at a time, so that an older answer never replaces a newer one.
async function refresh(fresh) {
  wantsFresh ||= fresh;
  if (isAsking || !part() || sessionEnded.aborted) return;
  clearTimeout(timer);
  if (!document.hidden) {
    const url = new URL(part().dataset.refetch, location);
    if (wantsFresh) url.searchParams.set("fresh", "1");
    [isAsking, wantsFresh] = [true, false];
    const isAnswered = await refetch(url, part().id);
    isAsking = false;
    if (sessionEnded.aborted) return;
    // A table's own stream says whether its page is out of date.
    if (!document.querySelector("[data-live]")) document.getElementById("offline").hidden = isAnswered;
    part()?.classList.toggle("stale", !isAnswered);
    followMove();
  }
  timer = setTimeout(refresh, wantsFresh && !document.hidden ? 0 : ASK_EVERY_MS);
}

function followMove() {
  const path = part()?.dataset.ownTable;
  if (!path || isMoving) return;
  isMoving = true;
  setTimeout(() => location.replace(`${path}?moved=1`), MOVE_AFTER_MS);
}

// The table's stream changes this when the player's stack or seat does.
addEventListener("redraw", () => {
  const now = document.getElementById("stage")?.dataset.standing;
  if (now !== standing) refresh(true);
  standing = now;
});
addEventListener("accepted", ({ detail: form }) => form.action.includes("/tournaments/") && refresh(true));
addEventListener("refetched", tick);
document.addEventListener("visibilitychange", () => refresh(true));
setInterval(tick, TICK_MS);
setTimeout(() => document.getElementById("moved")?.remove(), SAY_MOVED_MS);
timer = setTimeout(refresh, ASK_EVERY_MS);
