// Shows the card that the chosen rank and suit make, and warns if the hand has it already.

addEventListener("input", ({ target }) => {
  const keypad = target.closest(".keypad");
  if (!keypad) return;
  const [rank, suit] = ["rank", "suit"].map((name) =>
    [...keypad.querySelectorAll(`[name=${name}]`)].findIndex((key) => key.checked),
  );
  if (rank < 0 || suit < 0) return;
  const card = 4 * rank + suit;
  const place = keypad.querySelector(".chosen-card");
  place.querySelector(":scope > .card")?.remove();
  place.append(place.children[card].content.cloneNode(true));
  for (const warning of keypad.querySelectorAll("[data-repeats]")) {
    warning.hidden = Number(warning.dataset.repeats) !== card;
  }
});
