// Keeps the public board up to date. It asks each time, so strangers hold none of the live streams.

import { refetch } from "./refetch.js";

const ASK_EVERY_MS = 2000;
const offline = document.getElementById("offline");

async function refresh() {
  if (!document.hidden) offline.hidden = await refetch("/board", "board");
  setTimeout(refresh, ASK_EVERY_MS);
}

setTimeout(refresh, ASK_EVERY_MS);
