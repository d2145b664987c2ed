// Brings one part of a page up to date, for parts that have no live stream.

import { morph } from "./live.js";
import { sessionEnded } from "./session.js";

const PATIENCE_MS = 5000;

// Gives whether the console answered with the part.
export async function refetch(url, id) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS), redirect: "error" });
    const drawn = document.createElement("template");
    drawn.innerHTML = await response.text();
    if (!response.ok || sessionEnded.aborted) return false;
    morph(document.getElementById(id), drawn.content.getElementById(id));
    dispatchEvent(new Event("refetched"));
    return true;
  } catch {
    return false;
  }
}
