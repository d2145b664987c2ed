// Keeps a supervisor's large-cash alerts up to date. They are fetched apart from the page, so that
// a slow auditor holds up nothing else.

const EVERY_MS = 10000;
const place = document.getElementById("large-cash-alerts");
let shown = "";

async function refresh() {
  try {
    const response = await fetch("/cage/large-cash-alerts", { headers: { accept: "application/json" } });
    const { html = shown } = await response.json();
    if (html !== shown) place.innerHTML = shown = html;
  } catch {
    // The alerts stay as they were until the console answers again.
  }
  setTimeout(refresh, EVERY_MS);
}

refresh();
