// The controls of one side: its button, clock and waveform.

import { clamp, clock, describeEvidence, drawEvidence, drawWaveform } from "./drawing.js";
import { Stream } from "./stream.js";

const SLOW_MILLISECONDS = 700; // a shorter wait is not worth a message

export class Side {
  #evidence = { stretches: [], strongest: 0 };
  #dragged = null;
  #frame = 0;
  #lastSound = 0;

  constructor(element) {
    this.element = element;
    this.stream = new Stream(element.querySelector("audio"));
    this.stream.addEventListener("change", () => this.#show());
    this.part("play").addEventListener("click", () => this.toggle());
    this.#followPointer(this.part("track"));
    new ResizeObserver(() => this.#show()).observe(this.part("track"));
  }

  part(name) {
    return this.element.querySelector(`.side-${name}`);
  }

  toggle() {
    if (this.stream.playing) this.stream.pause();
    else if (this.stream.url) this.stream.play();
  }

  seek(seconds) {
    this.stream.position = clamp(seconds, 0, this.stream.seconds);
  }

  mark(stretches, strongest) {
    this.#evidence = { stretches, strongest };
    this.part("evidence").hidden = !stretches.length;
    this.part("evidence-text").textContent = describeEvidence(stretches);
    this.#show();
  }

  // Seeking waits for the release, because a touch may turn out to be a scroll.
  #followPointer(track) {
    const drag = (event) => {
      const { left, width } = track.getBoundingClientRect();
      this.#dragged = clamp((event.clientX - left) / width, 0, 1) * this.stream.seconds;
      this.#showPosition();
    };
    track.addEventListener("pointerdown", (event) => {
      if (event.button || !this.stream.seconds) return;
      track.setPointerCapture(event.pointerId);
      drag(event);
    });
    track.addEventListener("pointermove", (event) => this.#dragged !== null && drag(event));
    track.addEventListener("pointerup", () => {
      if (this.#dragged === null) return;
      this.seek(this.#dragged);
      if (this.#dragged < this.stream.seconds) this.stream.play();
    });
    track.addEventListener("lostpointercapture", () => {
      this.#dragged = null;
      this.#showPosition();
    });
  }

  #show() {
    const { playing, peaks, seconds, position } = this.stream;
    if (!this.element.hasAttribute("data-playing")) this.#lastSound = performance.now();
    this.element.toggleAttribute("data-playing", playing);
    this.part("play").setAttribute("aria-label", `${playing ? "Pause" : "Play"} ${this.element.getAttribute("aria-label")}`);
    const track = this.part("track");
    track.setAttribute("aria-valuemax", Math.ceil(seconds));
    // A screen reader would speak every new value over the recording.
    if (!playing) {
      track.setAttribute("aria-valuenow", Math.floor(position));
      track.setAttribute("aria-valuetext", `${clock(position)} of ${clock(seconds)}`);
    }
    drawWaveform(this.part("waveform"), peaks, seconds, this.stream.heard());
    const { stretches, strongest } = this.#evidence;
    if (stretches.length) drawEvidence(this.part("evidence"), stretches, seconds, strongest);
    this.#showPosition();
  }

  #showPosition() {
    const { playing, sounding, seconds, position, trouble } = this.stream;
    const at = this.#dragged ?? position;
    if (sounding) this.#lastSound = performance.now();
    const isSlow = playing && performance.now() - this.#lastSound > SLOW_MILLISECONDS;
    this.#write("status", trouble || (isSlow ? "Loading…" : ""));
    this.#write("clock", seconds ? `${clock(at)} / ${clock(seconds)}` : "");
    this.part("cursor").style.setProperty("--at", seconds ? Math.min(at / seconds, 1).toFixed(3) : 0);
    this.element.dispatchEvent(new Event("move"));
    cancelAnimationFrame(this.#frame);
    if (playing) this.#frame = requestAnimationFrame(() => this.#showPosition());
  }

  #write(name, text) {
    if (this.part(name).textContent !== text) this.part(name).textContent = text;
  }
}
