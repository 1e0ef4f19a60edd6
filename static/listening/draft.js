// The unsent answer, kept in this browser so that a reload loses nothing.

const key = `draft ${location.pathname}`;

export function recall(turn) {
  const kept = JSON.parse(localStorage.getItem(key));
  return kept?.turn === turn ? kept : {};
}

export const keep = (draft) => localStorage.setItem(key, JSON.stringify(draft));
export const discard = () => localStorage.removeItem(key);

/** Counts the seconds for which the page is in view or sounding, so a week away is not time taken. */
export class Stopwatch {
  #seconds = 0;
  #last = performance.now();

  constructor(isAttended) {
    this.isAttended = isAttended;
    setInterval(() => this.read(), 1000);
  }

  set(seconds) {
    this.#seconds = seconds;
    this.#last = performance.now();
  }

  read() {
    // A longer gap between ticks means that the computer slept.
    const gap = Math.min((performance.now() - this.#last) / 1000, 5);
    this.set(this.#seconds + (this.isAttended() ? gap : 0));
    return this.#seconds;
  }
}
