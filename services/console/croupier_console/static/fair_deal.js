// The check of a Grand Prix deal, as docs/fair-deal.md and docs/shuffle.md specify it. It makes no request.

import { toHex } from "./forms.js";

const SHUFFLE_VERSION = 1;
export const DECK = [..."23456789TJQKA"].flatMap((rank) => [..."cdhs"].map((suit) => rank + suit));

const ascii = (text) => [...new TextEncoder().encode(text)];
const u32 = (n) => [n >>> 24, (n >>> 16) & 255, (n >>> 8) & 255, n & 255];
const sha256 = async (bytes) =>
  new Uint8Array(await crypto.subtle.digest("SHA-256", Uint8Array.from(bytes)));

function fromHex(text) {
  if (!/^([0-9a-f]{2})*$/i.test(text)) throw new SyntaxError("not hexadecimal");
  return (text.match(/../g) ?? []).map((pair) => parseInt(pair, 16));
}

export async function shuffle(secret, entropy) {
  const framed = entropy.flatMap((part) => [...u32(part.length), ...part]);
  const seed = await sha256([...ascii("croupier/shuffle/1"), ...secret, ...framed]);
  const deck = [...DECK];
  for (let place = 0, block = 0; place < 52; block++) {
    for (const byte of await sha256([...seed, ...u32(block)])) {
      const left = 52 - place;
      if (left === 0 || byte >= 256 - (256 % left)) continue;
      const pick = place + (byte % left);
      [deck[place], deck[pick]] = [deck[pick], deck[place]];
      place++;
    }
  }
  return deck;
}

// Gives each proof that could be tried, and whether it holds. `recall` gives what this browser
// itself saw and sent in a round, if the player bet in it.
export async function checkDeal(text, recall) {
  try {
    const receipt = JSON.parse(text);
    if (receipt.shuffle_version !== SHUFFLE_VERSION) return { readable: false };
    return await prove(receipt, recall(receipt));
  } catch {
    return { readable: false };
  }
}

// What five cards win from a jackpot's meter, in a receipt's words.
function meterHand(cards) {
  const numbers = cards.match(/../g).map((card) => DECK.indexOf(card));
  if (numbers.length !== 5 || new Set(numbers.map((number) => number % 4)).size > 1) return "";
  const ranks = numbers.sort((a, b) => a - b).map((number) => DECK[number][0]).join("");
  if (ranks === "TJQKA") return "royal_flush";
  return ranks === "2345A" || "23456789TJQK".includes(ranks) ? "straight_flush" : "";
}

async function prove(receipt, own) {
  const secret = fromHex(receipt.secret);
  const deck = await shuffle(secret, receipt.entropy.map(fromHex));
  const hands = receipt.seats.map((_, place) => deck.slice(3 * place, 3 * place + 3).join(""));
  const board = deck.slice(3 * hands.length + 1, 3 * hands.length + 3).join("");
  const dealtTo = (seat) => hands[receipt.seats.indexOf(Number(seat))];
  const commitment = toHex(await sha256([...ascii("croupier/commitment/1"), ...secret]));
  const proofs = {
    secret: commitment === receipt.commitment,
    cards:
      board.startsWith(receipt.board) &&
      Object.entries(receipt.cards).every(([seat, cards]) => dealtTo(seat) === cards),
  };
  if (receipt.progressive) {
    proofs.progressive = Object.entries(receipt.progressive).every(
      ([seat, bet]) => bet.meter_won_with === meterHand((dealtTo(seat) ?? "") + board),
    );
  }
  // A bet that was refused, or came too late, left the player out of the round.
  if (own && (own.cards || receipt.seats.includes(own.seat))) {
    proofs.commitment = own.commitment === receipt.commitment;
    proofs.entropy = own.entropies.includes(receipt.entropy[receipt.seats.indexOf(own.seat)]);
    if (own.cards) proofs.own_cards = dealtTo(own.seat) === own.cards;
  }
  return proofs;
}
