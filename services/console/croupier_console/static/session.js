// Takes a person's page off the screen when their session ends, in every tab.

const ASK_EVERY_MS = 5000;
// While the page's stream says when to ask, and ends with the session.
const ASK_SELDOM_MS = 30000;
const ASK_AGAIN_MS = 1000;
const PATIENCE_MS = 3000;

// The page has this only while somebody is signed in. It is all that is left afterwards.
const notice = document.getElementById("signed-out");
const { mark, url, home, cookie, secondsLeft } = notice?.dataset ?? {};
const tabs = new BroadcastChannel("session");
const ended = new AbortController();
let endsAt = performance.now() + 1000 * secondsLeft;
let timer;
let isPrompted = false;
let isQuiet = false;

export const sessionEnded = ended.signal;

export function watchSession() {
  // A tab that showed another site meanwhile has missed the sign-out.
  if (location.pathname.startsWith("/terminal") && sessionStorage.mark !== (mark ?? "")) {
    sessionStorage.clear();
    sessionStorage.mark = mark ?? "";
  }
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  if (!notice) return;
  tabs.onmessage = (message) => message.data === mark && leave();
  document.addEventListener("visibilitychange", checkSession);
  document.querySelector("form[action$='/sign-out']").addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    signOut();
  });
  checkLater();
}

export async function checkSession() {
  if (!notice || sessionEnded.aborted) return;
  const answer = await ask();
  if (isOver(answer)) return leave();
  if (sessionEnded.aborted) return;
  isQuiet = answer?.waiting === false;
  if (answer) {
    endsAt = performance.now() + 1000 * answer.seconds_left;
    document.getElementById("shut").hidden = !answer.shut;
    if (answer.waiting) dispatchEvent(new Event("waiting"));
  } else if (performance.now() > endsAt) {
    return signOut();
  }
  checkLater();
}

export function promptedToCheck() {
  isPrompted = true;
  checkSession();
}

export function noLongerPrompted() {
  if (!isPrompted) return;
  isPrompted = false;
  if (notice && !sessionEnded.aborted) checkLater();
}

function checkLater() {
  const everyMs = isPrompted && isQuiet ? ASK_SELDOM_MS : ASK_EVERY_MS;
  const leftMs = Math.max(ASK_AGAIN_MS, endsAt - performance.now());
  clearTimeout(timer);
  timer = setTimeout(checkSession, Math.min(everyMs, leftMs));
}

// Sets a cookie that tells the console, with any later request, to end the session. So a sign-out
// holds even if the console is down just now. A script cannot remove the token's own cookie.
function signOut() {
  const secure = location.protocol === "https:" ? "; secure" : "";
  document.cookie = `${cookie}=${mark}; path=/; samesite=lax${secure}`;
  leave();
}

async function leave() {
  if (sessionEnded.aborted) return;
  ended.abort();
  tabs.postMessage(mark);
  if (sessionStorage.mark === mark) sessionStorage.clear();
  notice.hidden = false;
  document.body.replaceChildren(notice);
  document.title = "Croupier";
  // Waits until the console answers. Leaving sooner would show the browser's error page for good.
  let answer;
  while (!isOver((answer = await ask()))) {
    await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
  }
  location.replace(answer.location ?? home);
}

function isOver(answer) {
  return answer && answer.mark !== mark;
}

async function ask() {
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const response = await fetch(url, { headers: { accept: "application/json" }, signal });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}
