// Amounts as the page's language writes them.

const format = new Intl.NumberFormat(document.documentElement.lang, { minimumFractionDigits: 2 });

export function money(cents) {
  return format.format(cents / 100);
}
