// Sends a form without leaving the page, so that a refusal loses nothing but a password.
// A form keeps its request id until it is known not to have acted. So however often it is sent, it
// acts once.

import { answerTo } from "./confirm.js";
import { forgetPasswords } from "./passwords.js";
import { coverButton } from "./second_click.js";
import { sessionEnded } from "./session.js";

const TOAST_MS = 7000;
const PATIENCE_MS = 30000;
// Forms with a try that got no answer, and may have acted.
const inDoubt = new WeakSet();
let toastTimer;

export function sendFormsInPlace() {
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
  const fields = new URLSearchParams(new FormData(form, button));
  const uncover = coverButton(button);
  forgetPasswords(form);
  let answer = await post(form.action, fields);
  if (answer.question && !sessionEnded.aborted) {
    const added = await answerTo(answer.question);
    if (!added) {
      form.ariaBusy = "false";
      return uncover({});
    }
    for (const [name, value] of added) fields.set(name, value);
    answer = await post(form.action, fields);
  }
  if (sessionEnded.aborted) return;
  uncover(answer);
  if (answer.location) return location.assign(answer.location);
  if (answer.settled) return showOutcome(form.closest(".case"), answer.settled);
  form.ariaBusy = "false";
  if (answer.final || !answer.error) inDoubt.delete(form);
  else if (!answer.refused) inDoubt.add(form);
  if (answer.refused && !inDoubt.has(form)) form.elements.request_id.value = randomHex(12);
  say(form, answer.error);
  if (!answer.error) dispatchEvent(new CustomEvent("accepted", { detail: form }));
}

// Shows the outcome in a decided item's place, so that no other moves under the pointer.
function showOutcome(place, outcome) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", role: "status" });
  place.querySelector(".decision").append(notice);
  place.classList.add("settled");
  notice.textContent = outcome;
}

async function post(url, body) {
  const headers = { accept: "application/json" };
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(url, { method: "POST", headers, body, signal });
    if (response.status === 413) return { error: await response.text(), refused: true };
    // A 429 does not count as a refusal: it says nothing of an earlier try, which may have acted.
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
