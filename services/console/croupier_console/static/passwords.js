// Clears a password or a PIN when its form is sent, changed or given up. Otherwise whoever has the
// keyboard next could change the form, and send it with another person's password.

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
