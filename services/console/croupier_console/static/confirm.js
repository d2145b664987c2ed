// Shows a question that the console asks before it acts on a form, and gives the answer.
// The dialog has the focus and no button does, so a second Enter confirms nothing.

export function isConfirmed(question) {
  const dialog = Object.assign(document.createElement("dialog"), { innerHTML: question, tabIndex: -1 });
  dialog.setAttribute("aria-labelledby", "question");
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
