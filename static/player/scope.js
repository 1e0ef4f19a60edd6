// One side's zoomable waveform and spectrogram, and its loop.

import { clamp, clock } from "./drawing.js";
import { drawScope, heightInSpectrogram } from "./plots.js";

const SHORTEST_VIEW_SECONDS = 0.02;
const SHORTEST_FOLLOWED_SECONDS = 1.5; // a shorter view would turn its pages faster than they can be read
const SHORTEST_LOOP_SECONDS = 0.05;
const MOST_COLUMNS = 1600;
const DRAG_PIXELS = 4;

export class Scope {
  view = [0, 1];
  loop = null; // [start, end], or [start] while the end is awaited
  #side;
  #settings;
  #drawn = null;
  #fetching = false;
  #lastPosition = 0;
  #pressedAt = null;

  constructor(side, settings) {
    this.#side = side;
    this.#settings = settings;
    this.stream = side.stream;
    this.stream.addEventListener("open", () => this.#show(0, this.stream.seconds));
    this.stream.addEventListener("leave", () => this.#forget());
    side.element.addEventListener("move", () => this.#follow());
    side.part("tools").addEventListener("click", ({ target }) => target.dataset.action && this[target.dataset.action]());
    this.#followPointer(side.part("scope"));
    new ResizeObserver(() => this.refresh()).observe(side.part("scope"));
  }

  get #span() {
    return this.view[1] - this.view[0];
  }

  zoomIn() {
    this.#zoom(1 / 3);
  }

  zoomOut() {
    this.#zoom(3);
  }

  earlier() {
    this.#show(this.view[0] - this.#span / 2, this.#span);
  }

  later() {
    this.#show(this.view[0] + this.#span / 2, this.#span);
  }

  /** To the loop, or if there is none or it is fitted already, to the whole. */
  fit() {
    const [start, end] = this.loop ?? [];
    const before = String(this.view);
    if (end) this.#show(start - (end - start) / 10, (end - start) * 1.2);
    if (String(this.view) === before) this.#show(0, this.stream.seconds);
  }

  cycleLoop() {
    if (!this.loop) this.#setLoop([this.stream.position]);
    else if (this.loop.length === 1) this.#startLoop(this.loop[0], this.stream.position);
    else this.#setLoop(null);
  }

  /** Draws what is at hand, then fetches the rest. One request runs at a time, so a fast wheel makes few. */
  async refresh() {
    this.#paint();
    const wanted = this.#wanted();
    if (this.#fetching || !wanted || wanted.key === this.#drawn?.key) return;
    this.#fetching = true;
    const [picture, detail] = await Promise.all([
      this.stream.ask({ ...wanted.query, view: "spectrogram" }, async (reply) => createImageBitmap(await reply.blob())),
      this.stream.ask({ ...wanted.query, view: "detail" }),
    ]);
    this.#fetching = false;
    const arrived = picture && detail && wanted.url === this.stream.url;
    if (arrived) this.#drawn = { ...wanted, ...detail, picture };
    if (arrived || wanted.url !== this.stream.url) this.refresh();
  }

  #wanted() {
    const { url, seconds } = this.stream;
    const columns = Math.min(Math.round(this.#side.part("plot").clientWidth * devicePixelRatio), MOST_COLUMNS);
    if (!seconds || !columns) return null;
    const { top, window, telephone } = this.#settings;
    const query = { start: this.view[0], end: this.view[1], columns, top, window };
    return { url, query, top, view: this.view, key: JSON.stringify([query, telephone]) };
  }

  #forget() {
    this.#drawn = null;
    this.#lastPosition = 0;
    this.#setLoop(null);
    this.#paint();
  }

  #paint() {
    const plot = this.#side.part("plot");
    if (!plot.clientWidth) return;
    drawScope(plot, this.view, this.#drawn, this.#settings.pitch);
    plot.setAttribute("aria-busy", !this.#drawn || this.#drawn.key !== this.#wanted()?.key);
    this.#place("window", this.view, [0, this.stream.seconds || 1]);
    this.#place("region", this.loop);
    this.#place("playhead", [this.stream.position]);
    this.#readOut();
  }

  #place(name, stretch, [from, to] = this.view) {
    const part = this.#side.part(name);
    part.hidden = !stretch;
    if (!stretch) return;
    part.style.setProperty("--from", (stretch[0] - from) / (to - from));
    part.style.setProperty("--share", (stretch.at(-1) - stretch[0]) / (to - from));
  }

  #readOut(text) {
    const stretch = ([start, end]) => `${clock(start, 2)} to ${clock(end, 2)}`;
    const standing = this.loop?.[1] ? `Loop ${stretch(this.loop)}` : `Showing ${stretch(this.view)}`;
    this.#side.part("readout").textContent = this.stream.seconds ? (text ?? standing) : "";
  }

  #show(start, span) {
    const { seconds } = this.stream;
    if (!seconds) return;
    const length = Math.min(Math.max(span, SHORTEST_VIEW_SECONDS), seconds);
    const from = clamp(start, 0, seconds - length);
    this.view = [from, from + length];
    this.refresh();
  }

  #inView(seconds) {
    return this.view[0] <= seconds && seconds <= this.view[1];
  }

  #zoom(factor) {
    const { position } = this.stream;
    const centre = this.#inView(position) ? position : this.view[0] + this.#span / 2;
    this.#show(centre - (this.#span * factor) / 2, this.#span * factor);
  }

  #setLoop(loop) {
    this.loop = loop;
    this.stream.loop = loop?.[1] ? loop : null;
    this.#side.part("loop").textContent = ["Start loop", "End loop", "Clear loop"][loop?.length ?? 0];
    this.#place("region", loop);
    this.#readOut();
  }

  #startLoop(...ends) {
    const [start, end] = ends.sort((one, other) => one - other);
    if (end - start < SHORTEST_LOOP_SECONDS) return this.#setLoop(null);
    this.#setLoop([start, end]);
    this.#side.seek(start);
    this.stream.play();
  }

  // The view goes with the cursor, unless the listener has moved it away to look elsewhere.
  #follow() {
    const { position, loop } = this.stream;
    if (this.loop?.[1] && !loop) this.#setLoop(null);
    const jumped = Math.abs(position - this.#lastPosition) > 0.5;
    const ranOut = this.#inView(this.#lastPosition) && this.#span >= SHORTEST_FOLLOWED_SECONDS;
    this.#lastPosition = position;
    if (!loop && !this.#inView(position) && (jumped || ranOut)) this.#show(position - this.#span / 20, this.#span);
    this.#place("playhead", [position]);
  }

  #followPointer(scope) {
    const timeAt = (x) => {
      const { left, width } = scope.getBoundingClientRect();
      return this.view[0] + clamp((x - left) / width, 0, 1) * this.#span;
    };
    scope.addEventListener("pointerdown", (event) => {
      if (event.button || !this.stream.seconds) return;
      scope.setPointerCapture(event.pointerId);
      this.#side.part("track").focus({ preventScroll: true, focusVisible: false });
      event.preventDefault();
      this.#pressedAt = { x: event.clientX, seconds: timeAt(event.clientX) };
    });
    scope.addEventListener("pointermove", (event) => {
      const seconds = timeAt(event.clientX);
      if (this.#pressedAt) this.#place("region", [this.#pressedAt.seconds, seconds].sort((one, other) => one - other));
      this.#readOut(this.#describePoint(seconds, heightInSpectrogram(event.offsetY, scope.clientHeight)));
    });
    scope.addEventListener("pointerup", (event) => {
      if (!this.#pressedAt) return;
      if (Math.abs(event.clientX - this.#pressedAt.x) < DRAG_PIXELS) this.#side.seek(timeAt(event.clientX));
      else this.#startLoop(this.#pressedAt.seconds, timeAt(event.clientX));
    });
    scope.addEventListener("lostpointercapture", () => {
      this.#pressedAt = null;
      this.#place("region", this.loop);
    });
    scope.addEventListener("pointerleave", () => this.#readOut());
    scope.addEventListener("wheel", (event) => this.#turnWheel(event, timeAt(event.clientX), scope.clientWidth), { passive: false });
  }

  #describePoint(seconds, share) {
    const [, pitch] = this.#drawn?.pitch.find(([time]) => Math.abs(time - seconds) <= 0.005) ?? [];
    const hertz = share >= 0 && share <= 1 && `${Math.round((share * this.#settings.top) / 10) * 10} Hz`;
    return [clock(seconds, 3), hertz, pitch && `pitch ${pitch} Hz`].filter(Boolean).join(" · ");
  }

  // A pinch on a touchpad arrives as a wheel with Ctrl. A plain wheel is left to scroll the page.
  #turnWheel(event, seconds, width) {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (!event.ctrlKey && !sideways) return;
    event.preventDefault();
    if (!event.ctrlKey) return this.#show(this.view[0] + (sideways / width) * this.#span, this.#span);
    const factor = Math.max(Math.exp(clamp(event.deltaY, -40, 40) / 80), SHORTEST_VIEW_SECONDS / this.#span);
    this.#show(seconds - (seconds - this.view[0]) * factor, this.#span * factor);
  }
}
