// Keeps a page as the server last drew it. Only what differs is touched, so focus and motion stay.

import { checkSession, noLongerPrompted, promptedToCheck, sessionEnded } from "./session.js";

const ASK_AGAIN_MS = 1000;
const NOTICE_AFTER_MS = 1500;
// The console sends a page or a heartbeat at least every 4 seconds.
const SILENT_AFTER_MS = 6000;

export function onRedraw(listener) {
  addEventListener("redraw", listener, { signal: sessionEnded });
  listener();
}

export function followLive(url) {
  const offline = document.getElementById("offline");
  let source, timer, notice;
  const setTimer = (act, ms) => {
    clearTimeout(timer);
    timer = setTimeout(act, ms);
  };
  const close = () => {
    source?.close();
    noLongerPrompted();
    clearTimeout(timer);
  };
  const awaitNext = () =>
    setTimer(() => {
      offline.hidden = false;
      open();
    }, SILENT_AFTER_MS);
  const open = () => {
    close();
    // A browser has only six connections to a host, so a hidden tab gives its own up.
    if (document.hidden || sessionEnded.aborted) return;
    // The page counts as out of date until a new stream has drawn it again.
    notice ??= setTimeout(() => (offline.hidden = false), NOTICE_AFTER_MS);
    source = new EventSource(url + (document.querySelector("[data-resume]")?.dataset.resume ?? ""));
    source.addEventListener("heartbeat", awaitNext);
    source.addEventListener("session", promptedToCheck);
    source.onmessage = (message) => {
      notice = clearTimeout(notice);
      offline.hidden = true;
      awaitNext();
      redraw(JSON.parse(message.data));
    };
    source.onerror = () => {
      close();
      setTimer(open, ASK_AGAIN_MS);
      checkSession();
    };
    awaitNext();
  };
  document.addEventListener("visibilitychange", open);
  addEventListener("pagehide", close);
  sessionEnded.addEventListener("abort", close);
  open();
}

// A message is either HTML for whole elements, or what has changed inside some of them, by id.
function redraw(message) {
  if (typeof message === "string") {
    for (const part of [...parse(message).children]) morph(document.getElementById(part.id), part);
  } else {
    for (const [name, html] of Object.entries(message)) change(name, html);
  }
  dispatchEvent(new Event("redraw"));
}

function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

// "id@name" sets an attribute. A list with `data-newest` is sent only its new items, and keeps that many.
function change(name, html) {
  const [id, attribute] = name.split("@");
  const element = document.getElementById(id);
  if (attribute) return element.setAttribute(attribute, html);
  if (!element.dataset.newest) return morphChildren(element, parse(html));
  element.prepend(parse(html));
  [...element.children].slice(element.dataset.newest).forEach((item) => item.remove());
}

// An element with a new `data-key` is a new thing. One with the same `data-keep` is left alone.
export function morph(shown, drawn) {
  if (identity(shown) !== identity(drawn)) return shown.replaceWith(drawn);
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== drawn.nodeValue) shown.nodeValue = drawn.nodeValue;
    return;
  }
  if (shown.dataset.keep) return;
  for (const name of shown.getAttributeNames()) {
    // Whether a menu is open is the person's own choice.
    if (!drawn.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  }
  for (const { name, value } of drawn.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  morphChildren(shown, drawn);
}

function morphChildren(shown, drawn) {
  const [olds, news] = [[...shown.childNodes], [...drawn.childNodes]];
  news.forEach((child, place) => (olds[place] ? morph(olds[place], child) : shown.append(child)));
  olds.slice(news.length).forEach((child) => child.remove());
}

function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.dataset?.card} ${node.dataset?.keep}`;
}
