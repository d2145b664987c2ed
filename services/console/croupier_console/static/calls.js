// Shows a player their places on waiting lists on every page, calls them to a seat, and follows
// them to the table that the pit moves them to or that a tournament gives them.

import { refetch } from "./refetch.js";
import { sessionEnded } from "./session.js";

const ASK_EVERY_MS = 1000;
const SAY_MOVED_MS = 8000;
const calls = document.getElementById("calls");
const title = document.title;
let isAsking = false;
let sayMovedUntil = 0;

async function askWhileWaiting() {
  if (isAsking) return;
  isAsking = true;
  do {
    await refetch("/terminal/calls", "calls");
    if (sessionEnded.aborted) return;
    act();
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
  } while ("waiting" in calls.dataset);
  isAsking = false;
}

function act() {
  for (const notice of calls.querySelectorAll("[data-path]")) {
    notice.classList.toggle("here", notice.dataset.path === location.pathname);
  }
  // A tab in the background shows only its title.
  document.title = calls.querySelector(".seat-call p")?.textContent ?? title;
  for (const entered of calls.querySelectorAll(".entered")) takeToTournament(entered);
  const moved = calls.querySelector(".moved");
  if (moved) follow(moved);
}

// Goes to the new table once, unless the player is playing at another on this page.
function follow(moved) {
  const { ticket, path } = moved.dataset;
  if (sessionStorage.followed === ticket) {
    moved.hidden = performance.now() > sayMovedUntil;
  } else if (path === location.pathname) {
    sessionStorage.followed = ticket;
    sayMovedUntil = performance.now() + SAY_MOVED_MS;
  } else if (!document.querySelector("[data-table] .seat.own")) {
    location.assign(path);
  }
}

// Goes to an entry's table once, unless the player is playing at another on this page. A tournament's
// own pages say all that the notice does, and its table's page follows later moves.
function takeToTournament(entered) {
  const { tournament, entry, path } = entered.dataset;
  const key = `taken to ${tournament} ${entry}`;
  const isAtItsTable = location.pathname.startsWith(`/terminal/tables/${tournament}_`);
  entered.hidden = isAtItsTable || location.pathname === `/terminal/tournaments/${tournament}`;
  if (!path || sessionStorage[key]) return;
  if (isAtItsTable) sessionStorage[key] = "yes";
  else if (!document.querySelector("[data-table] .seat.own")) location.assign(path);
}

// session.js hears from the console every few seconds whether there is anything to ask about.
addEventListener("waiting", askWhileWaiting);
if ("waiting" in calls.dataset) askWhileWaiting();
