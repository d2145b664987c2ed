// Sends a form without leaving the page, so that a refusal loses nothing that was typed.
// A form keeps its request id until it is known not to have acted. So however often it is sent, it
// acts once.

const TOAST_MS = 7000;
const PATIENCE_MS = 30000;
// Forms with a try that got no answer, and may have acted.
const inDoubt = new WeakSet();
let toastTimer;

export function sendFormsInPlace() {
  // The second click of a double click could land on the next decision.
  addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")?.type === "submit") {
      event.preventDefault();
    }
  });
  addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method !== "post" || "plain" in form.dataset) return;
    event.preventDefault();
    if (form.ariaBusy !== "true") send(form, event.submitter);
  });
}

export function randomHex(bytes) {
  return toHex(crypto.getRandomValues(new Uint8Array(bytes)));
}

export function toHex(bytes) {
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function send(form, button) {
  form.ariaBusy = "true";
  const answer = await post(form.action, new URLSearchParams(new FormData(form, button)));
  if (answer.location) return location.assign(answer.location);
  form.ariaBusy = "false";
  if (answer.final || !answer.error) inDoubt.delete(form);
  else if (!answer.refused) inDoubt.add(form);
  if (answer.refused && !inDoubt.has(form)) form.elements.request_id.value = randomHex(12);
  say(form, answer.error);
}

async function post(url, body) {
  const headers = { accept: "application/json" };
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(url, { method: "POST", headers, body, signal });
    if (response.status === 413) return { error: await response.text(), refused: true };
    // A refusal for haste says nothing of an earlier try, which may have acted.
    const refused = response.status >= 400 && response.status < 500 && response.status !== 429;
    return { ...(await response.json()), refused };
  } catch {
    return { error: document.body.dataset.unanswered };
  }
}

function say(form, error = "") {
  const place = form.querySelector(".error") ?? document.getElementById("toast");
  place.textContent = error;
  place.hidden = !error;
  if (place.id === "toast") {
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (place.hidden = true), TOAST_MS);
  }
}
