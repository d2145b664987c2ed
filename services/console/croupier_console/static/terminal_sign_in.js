// Asking for the sign-in page renews the terminal's token, so an unused terminal keeps up with keys.

const RENEW_EVERY_MS = 5 * 60000;

setInterval(() => fetch("/terminal/sign-in").catch(() => {}), RENEW_EVERY_MS);
