// A password or a PIN serves one try of a form, as it stood when that was typed. Otherwise whoever
// has the keyboard next could change the form, and send it under another person's signature.

export function forgetPasswords(within) {
  for (const field of within.querySelectorAll("input[type=password]")) field.value = "";
}

export function guardSignatures() {
  addEventListener("input", ({ target }) => {
    const signature = target.form?.querySelector(".second-person");
    if (signature && !signature.contains(target)) forgetPasswords(signature);
  });
  // A form that is folded away or left has been given up.
  addEventListener("toggle", ({ target }) => target.open || forgetPasswords(target), true);
  addEventListener("pagehide", () => forgetPasswords(document));
}
