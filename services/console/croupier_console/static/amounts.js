// Amounts as the page's language writes them.

// A tournament's chips are whole.
const minimumFractionDigits = document.querySelector("[data-chips]") ? 0 : 2;
const format = new Intl.NumberFormat(document.documentElement.lang, { minimumFractionDigits });

export function money(cents) {
  return format.format(cents / 100);
}
