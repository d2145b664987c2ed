// Two notes when the player's turn comes. The browser remembers if they are turned off.

import { onRedraw } from "./live.js";

const NOTES_HZ = [660, 880];
const NOTE_S = 0.14;
let audio, lastTurn;

function chime() {
  audio ??= new AudioContext();
  // A browser keeps a page silent until it has been touched, and would play the notes late.
  if (!navigator.userActivation.hasBeenActive) return;
  audio.resume();
  NOTES_HZ.forEach((frequency, place) => {
    const start = audio.currentTime + place * NOTE_S;
    const [note, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    volume.gain.setValueAtTime(0.2, start);
    volume.gain.exponentialRampToValueAtTime(0.001, start + 2 * NOTE_S);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 2 * NOTE_S);
  });
}

export function chimeOnTurn() {
  addEventListener("change", ({ target }) => {
    if (target.id !== "sound") return;
    localStorage.sound = target.checked ? "on" : "off";
    if (target.checked) chime();
  });
  onRedraw(() => {
    const isOn = (document.getElementById("sound").checked = localStorage.sound !== "off");
    // A turn that a choice made in advance has answered is already busy.
    const turn = document.querySelector("form.turn:not([aria-busy=true])")?.dataset.keep;
    if (turn && turn !== lastTurn && isOn) chime();
    lastTurn = turn ?? lastTurn;
  });
}
