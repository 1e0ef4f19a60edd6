// One streamed sound: where it is, what of it has been heard, and getting it back after a dropped connection.

const RETRY_MILLISECONDS = 1500;
const LOOP_SLACK_SECONDS = 0.004;

function viewUrl(url, parameters) {
  const address = new URL(url, location.href);
  for (const [name, value] of Object.entries(parameters)) address.searchParams.set(name, value);
  return address.href;
}

function merged(stretches) {
  const result = [];
  for (const [start, end] of [...stretches].sort((one, other) => one[0] - other[0])) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else if (end > start) result.push([start, end]);
  }
  return result;
}

const isRefusal = (reply) => reply.redirected || (reply.status >= 400 && reply.status < 500);

/** Fires "change" with its state, "leave" when a sound is replaced, and "open" once the new one's length is known. */
export class Stream extends EventTarget {
  url = "";
  seconds = 0;
  peaks = [];
  playing = false; // what the listener asked for, which outlasts a fault
  trouble = "";
  loop = null; // [start, end]
  lineIsFree = Promise.resolve(); // other views wait for this
  #loopTimer = 0;
  #audio;
  #rendition = {};
  #heardBefore = [];
  #awaitedPosition = 0;
  #opening = new AbortController();

  constructor(audio) {
    super();
    this.#audio = audio;
    audio.addEventListener("error", () => this.#retry());
    audio.addEventListener("loadedmetadata", () => this.#awaitedPosition && this.#seek(this.#awaitedPosition));
    // Headset buttons and the end of the sound change the state too.
    for (const name of ["play", "pause"]) {
      audio.addEventListener(name, () => audio.error || this.#set({ playing: !audio.paused }));
    }
    for (const name of ["timeupdate", "playing", "waiting"]) audio.addEventListener(name, () => this.#set({}));
  }

  get sounding() {
    return !this.#audio.paused && this.#audio.readyState >= HTMLMediaElement.HAVE_FUTURE_DATA;
  }

  get position() {
    return this.#audio.readyState ? this.#audio.currentTime : this.#awaitedPosition;
  }

  set position(seconds) {
    if (this.loop && (seconds < this.loop[0] || seconds > this.loop[1])) this.loop = null;
    this.#seek(seconds);
    this.#set({});
  }

  heard() {
    const { played } = this.#audio;
    const hundredths = (seconds) => Math.round(seconds * 100) / 100;
    const now = Array.from(played, (_, index) => [played.start(index), played.end(index)].map(hundredths));
    return merged([...this.#heardBefore, ...now]);
  }

  open(url, heard = []) {
    this.#heardBefore = heard;
    if (url === this.url) return this.#set({});
    // A source that the page itself named is already on its way.
    if (this.url || url !== this.#audio.getAttribute("src")) this.#attach(url, 0);
    this.#set({ url, seconds: 0, peaks: [], playing: false, trouble: "", loop: null });
    this.dispatchEvent(new Event("leave"));
    this.#describe();
  }

  /** Stops the download and the retries, and lets the browser free its buffers. */
  close() {
    this.#restartOpening();
    this.#audio.removeAttribute("src");
    this.#audio.load();
    Object.assign(this, { url: "", seconds: 0, playing: false });
  }

  /** Another view of this sound. It outwaits a dropped connection, and gives null if refused or replaced. */
  async ask(parameters, read = (reply) => reply.json()) {
    const { url } = this;
    await this.lineIsFree;
    while (url && url === this.url) {
      try {
        const reply = await fetch(viewUrl(url, { ...this.#rendition, ...parameters }));
        return isRefusal(reply) ? null : await read(reply);
      } catch {
        await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
      }
    }
    return null;
  }

  /** Another version of the same sound, such as {band: "telephone"}, from the same moment. */
  switchTo(rendition) {
    this.#rendition = rendition;
    if (this.url) this.#reattach();
  }

  play() {
    this.#set({ playing: true });
    this.#audio.play().catch((refusal) => {
      if (refusal.name === "NotAllowedError") this.#set({ playing: false });
    });
  }

  pause() {
    this.#audio.pause();
    this.#set({ playing: false });
  }

  #set(state) {
    Object.assign(this, state);
    this.#keepLoop();
    this.dispatchEvent(new Event("change"));
  }

  // A timer, since "timeupdate" comes only four times a second.
  #keepLoop() {
    clearTimeout(this.#loopTimer);
    if (!this.loop || !this.playing) return;
    const [start, end] = this.loop;
    if (this.position >= Math.min(end, this.#audio.duration || end) - LOOP_SLACK_SECONDS) {
      this.#seek(start);
      this.#audio.play().catch(() => {}); // the end of the file pauses it
    }
    this.#loopTimer = setTimeout(() => this.#keepLoop(), 1000 * (end - this.position));
  }

  #attach(url, position) {
    this.#audio.src = viewUrl(url, this.#rendition);
    this.#seek(position);
  }

  // Chromium would count everything before a position that is set ahead of loading as played.
  #seek(seconds) {
    this.#awaitedPosition = seconds;
    if (this.#audio.readyState) this.#audio.currentTime = seconds;
  }

  #reattach() {
    this.#heardBefore = this.heard();
    this.#attach(this.url, this.position);
    if (this.playing) this.play();
  }

  #restartOpening() {
    this.#opening.abort();
    this.#opening = new AbortController();
    return this.#opening.signal;
  }

  // An audio element does not say why it failed, so this request also tells a refusal from a bad connection.
  async #describe() {
    const signal = this.#restartOpening();
    try {
      const response = await fetch(viewUrl(this.url, { view: "waveform" }), { signal });
      if (isRefusal(response)) {
        this.pause();
        return this.#set({ trouble: "No longer available. Reload the page." });
      }
      const isNew = !this.seconds;
      this.#set({ ...(await response.json()), trouble: "" });
      if (isNew) this.dispatchEvent(new Event("open"));
      if (this.#audio.error) this.#reattach();
    } catch {
      if (!signal.aborted) this.#retry();
    }
  }

  #retry() {
    const signal = this.#restartOpening();
    this.#set({ trouble: "Reconnecting…" });
    setTimeout(() => signal.aborted || this.#describe(), RETRY_MILLISECONDS);
  }
}
