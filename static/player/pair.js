// <pair-player>: the two sides of a trial. Each keeps its own position, and only one sounds at a time.

import { Side } from "./side.js";

const STEP_SECONDS = 5;
const FINE_STEP_SECONDS = 1;
const HEAD_START_MILLISECONDS = 1000;
const TYPED_IN = "textarea, select, input:not([type=radio], [type=checkbox], [type=range])";

class PairPlayer extends HTMLElement {
  sides = [];
  active; // the side that the keys act on
  /** Lower-case key to action. The expert tools add theirs. */
  shortcuts = {
    a: () => this.sides[0].toggle(),
    b: () => this.sides[1].toggle(),
    x: () => this.sides.find((side) => side !== this.active).stream.play(),
    " ": () => this.active.toggle(),
    arrowleft: (event) => this.#step(-1, event),
    arrowright: (event) => this.#step(1, event),
  };

  connectedCallback() {
    document.addEventListener("keydown", this.#press);
    this.sides = [...this.querySelectorAll(".side")].map((element) => new Side(element));
    [this.active] = this.sides;
    for (const side of this.sides) {
      side.stream.addEventListener("change", () => this.#follow(side));
      side.element.addEventListener("focusin", () => (this.active = side));
    }
    const urls = [...this.querySelectorAll("audio")].map((audio) => audio.getAttribute("src"));
    if (urls.every(Boolean)) this.load(urls);
  }

  disconnectedCallback() {
    document.removeEventListener("keydown", this.#press);
    for (const side of this.sides) side.stream.close();
  }

  /** Shows another pair. `heard` is what heard() gave for this pair before a reload. */
  load(urls, { autoplay = false, heard = [] } = {}) {
    this.mark([[], []]);
    if (urls[0] !== this.sides[0].stream.url) this.#favourFirstSide();
    this.sides.forEach((side, index) => side.stream.open(urls[index], heard?.[index]));
    [this.active] = this.sides;
    if (autoplay) this.active.stream.play();
  }

  pause() {
    for (const side of this.sides) side.stream.pause();
  }

  /** For each side, the [start, end] seconds that have been played, merged and in order. */
  heard() {
    return this.sides.map((side) => side.stream.heard());
  }

  heardSeconds() {
    return this.heard().map((stretches) => stretches.reduce((sum, [start, end]) => sum + end - start, 0));
  }

  durations() {
    return this.sides.map((side) => side.stream.seconds);
  }

  /** For each side, a list of {start, end, llr}: where a machine's evidence lies. */
  mark(evidence) {
    const strongest = Math.max(0, ...evidence.flat().map(({ llr }) => Math.abs(llr)));
    this.sides.forEach((side, index) => side.mark(evidence[index], strongest));
    this.querySelector(".evidence-legend").hidden = !evidence.flat().length;
  }

  // A browser reads about 200 kB of a file before it plays, so the first side gets the line to itself until then.
  #favourFirstSide() {
    const [first, second] = this.querySelectorAll("audio");
    second.preload = "none";
    const lineIsFree = new Promise((resolve) => {
      first.addEventListener("loadedmetadata", resolve, { once: true });
      setTimeout(resolve, HEAD_START_MILLISECONDS);
    });
    lineIsFree.then(() => (second.preload = "metadata"));
    for (const { stream } of this.sides) stream.lineIsFree = lineIsFree;
  }

  #follow(side) {
    if (side.stream.playing) {
      this.active = side;
      for (const other of this.sides) if (other !== side && other.stream.playing) other.stream.pause();
    }
    this.toggleAttribute("data-playing", this.sides.some(({ stream }) => stream.sounding));
    // Deferred, so that a listener to the event never sees one side of the old pair with one of the new.
    queueMicrotask(() => this.dispatchEvent(new Event("heard", { bubbles: true })));
  }

  #step(direction, event) {
    this.active.seek(this.active.stream.position + direction * (event.shiftKey ? FINE_STEP_SECONDS : STEP_SECONDS));
  }

  #press = (event) => {
    const key = event.key?.toLowerCase();
    const isArrow = key?.startsWith("arrow");
    if (!Object.hasOwn(this.shortcuts, key) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!this.offsetParent || event.target.matches(TYPED_IN)) return;
    // These keys keep their usual meaning on the controls that have one.
    if (isArrow && event.target.matches("[type=radio], [type=range]")) return;
    if (key === " " && event.target.matches("button:not(.side-play), summary, [type=checkbox], [type=radio]:not(:checked)")) return;
    event.preventDefault();
    if (isArrow || !event.repeat) this.shortcuts[key](event);
  };
}

customElements.define("pair-player", PairPlayer);
