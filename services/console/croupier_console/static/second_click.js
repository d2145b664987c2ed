// After a button is pressed, another may take its place: the next decision's, or the next page's.
// So the place is covered until a second after the answer, and an impatient click lands on nothing.

const COVER_MS = 1000;
let clicked;

export function catchSecondClicks() {
  addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (event.detail > 1 && button?.type === "submit") event.preventDefault();
    clicked = event.detail ? button : null;
  });
  if (sessionStorage.covered) {
    const cover = coverPlace(JSON.parse(sessionStorage.covered));
    delete sessionStorage.covered;
    setTimeout(() => cover.remove(), COVER_MS);
  }
}

// Gives the function to call with the answer. A press by key needs no cover.
export function coverButton(button) {
  if (!button || button !== clicked) return () => {};
  const place = button.getBoundingClientRect();
  const cover = coverPlace(place);
  return (answer) => {
    if (answer.location) sessionStorage.covered = JSON.stringify(place);
    else setTimeout(() => cover.remove(), answer.error ? 0 : COVER_MS);
  };
}

function coverPlace(place) {
  const cover = document.createElement("div");
  cover.className = "cover";
  for (const side of ["left", "top", "width", "height"]) cover.style[side] = `${place[side]}px`;
  return document.body.appendChild(cover);
}
