// One player at one table, on a Play stream that outlasts its connection.

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import grpc from "@grpc/grpc-js";
import { DealerService, bearer, connect } from "./floor.js";

const { CANCELLED, RESOURCE_EXHAUSTED, UNAVAILABLE } = grpc.status;
const PASSING_CODES = [CANCELLED, RESOURCE_EXHAUSTED, UNAVAILABLE];
const MOST_TRIES = 10;

/** Emits "update" for each TableUpdate, "resume" with a version, and "error" when it gives up. */
export class Table extends EventEmitter {
  #id;
  #address;
  #terminalToken;
  #playerToken;
  #connection;
  #version;
  #tries = 0;
  #unanswered = new Map();

  constructor(id, address, terminalToken, playerToken) {
    super();
    this.#id = id;
    this.#address = address;
    this.#terminalToken = terminalToken;
    this.#playerToken = playerToken;
    this.#open();
  }

  /** Sends a command such as "sit" or "act", again if need be, until it has its answer. */
  ask(kind, fields) {
    const requestId = randomUUID();
    const command = { [kind]: { requestId, tableId: this.#id, ...fields } };
    if (kind === "sit") command.token = this.#playerToken;
    return new Promise((resolve, reject) => {
      this.#unanswered.set(requestId, { command, resolve, reject });
      this.#connection?.stream.write({ commands: [command] });
    });
  }

  /** Cuts the connection, as a bad network would. */
  cut() {
    this.#connection?.stream.cancel();
  }

  close() {
    const connection = this.#connection;
    this.#connection = undefined;
    connection?.stream.cancel();
    connection?.client.close();
  }

  #open() {
    const client = connect(DealerService, this.#address);
    const stream = client.Play(bearer(this.#terminalToken));
    const connection = (this.#connection = { client, stream });
    stream.on("data", ({ updates, answers }) => {
      for (const update of updates) if (this.#connection === connection) this.#takeUpdate(update);
      for (const answer of answers) if (this.#connection === connection) this.#takeAnswer(answer);
    });
    stream.on("error", (error) => this.#connection === connection && this.#recover(error));
    stream.on("end", () => this.#connection === connection && this.#recover({ code: UNAVAILABLE }));

    const watch = { tableId: this.#id, afterVersion: this.#version, alwaysSnapshot: true };
    const commands = [
      { token: this.#playerToken, showToken: { requestId: "token" } },
      { watch: { requestId: "watch", ...watch } },
      ...[...this.#unanswered.values()].map(({ command }) => command),
    ];
    stream.write({ commands });
  }

  #takeUpdate(update) {
    if (update.ended) return this.#recover(update.ended);
    this.#version = update.version;
    this.#tries = 0;
    this.emit("update", update);
  }

  #takeAnswer({ requestId, refusal, ...receipt }) {
    const asked = this.#unanswered.get(requestId);
    if (refusal && (!asked || isTransient(refusal))) return this.#recover(refusal);
    this.#unanswered.delete(requestId);
    if (refusal) asked.reject(refusal);
    else asked?.resolve(receipt);
  }

  /** Opens a new stream after a pause that grows, or gives up if the cause is final. */
  #recover(cause) {
    this.close();
    if (!isTransient(cause) || ++this.#tries > MOST_TRIES) return this.emit("error", cause);
    if (cause.reason === "WRONG_DEALER") this.#address = cause.metadata.address;
    if (cause.reason === "TOO_FAR_BEHIND") this.#version = undefined;
    if (this.#version) this.emit("resume", this.#version);
    setTimeout(() => this.#open(), 50 * 2 ** this.#tries * (0.5 + Math.random()));
  }
}

const PASSING_REASONS = [
  "NOT_READY",
  "OVERLOADED",
  "TOO_MANY_REQUESTS",
  "WRONG_DEALER",
  "TOO_FAR_BEHIND",
];

/** `cause` is a Refusal, or the error that ended a stream. */
function isTransient({ reason, code }) {
  return reason ? PASSING_REASONS.includes(reason) : PASSING_CODES.includes(code);
}
