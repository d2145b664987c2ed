// Shows a question that the console asks before it acts on a form. Gives the fields to add to the
// form if the person confirms, and otherwise null.
// The dialog has the focus and no button does, so a second Enter confirms nothing.

export function answerTo(question) {
  const dialog = Object.assign(document.createElement("dialog"), { innerHTML: question, tabIndex: -1 });
  dialog.setAttribute("aria-labelledby", "question");
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      const fields = [...new FormData(dialog.querySelector("form")), ["confirmed", "yes"]];
      dialog.remove();
      resolve(dialog.returnValue === "yes" ? fields : null);
    });
  });
}
