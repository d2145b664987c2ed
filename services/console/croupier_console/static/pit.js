// Keeps a redraw of the table's page from changing what a supervisor has begun to order.

// A field follows the table until its value is set. So once a void is begun, it stays on that hand.
const hand = document.querySelector("#void-hand input");
hand?.form.addEventListener("input", () => (hand.value = `${hand.value}`));

// A redraw may replace a list's options. The same one is chosen again, or none if it has gone.
for (const list of document.querySelectorAll("select[data-choice]")) {
  let chosen = "";
  list.addEventListener("change", () => (chosen = list.value));
  addEventListener("redraw", () => list.value === chosen || (list.value = chosen));
}
