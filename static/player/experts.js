// <expert-tools>, inside a <pair-player>: the settings of both sides' displays, and what compares the sides.

import "./pair.js";
import { drawSpectra } from "./plots.js";
import { Scope } from "./scope.js";

// Outside the element, so that an expert's choices last from one trial to the next.
const settings = {};

class ExpertTools extends HTMLElement {
  #player;
  #scopes;
  #spectra = [[], []];

  connectedCallback() {
    this.#player = this.closest("pair-player");
    const { sides, shortcuts } = this.#player;
    this.#scopes = sides.map((side) => new Scope(side, settings));
    for (const control of this.querySelectorAll("[data-setting]")) this.#bind(control);
    if (settings.telephone) this.#switchBand();
    sides.forEach(({ stream }, index) => {
      stream.addEventListener("open", () => this.#summarise(index));
      stream.addEventListener("leave", () => this.#showSummary(index, null));
    });
    new ResizeObserver(() => this.#drawSpectra()).observe(this.querySelector(".spectra"));

    const actions = { "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", z: "fit", l: "cycleLoop" };
    for (const [key, action] of Object.entries(actions)) {
      shortcuts[key] = () => this.#scopes[sides.indexOf(this.#player.active)][action]();
    }
    shortcuts.t = () => this.querySelector("[data-setting=telephone]").click();
  }

  #bind(control) {
    const name = control.dataset.setting;
    const property = control.type === "checkbox" ? "checked" : "value";
    control[property] = settings[name] ??= control[property];
    control.addEventListener("change", () => {
      settings[name] = control[property];
      if (name === "telephone") this.#switchBand();
      for (const scope of this.#scopes) scope.refresh();
      this.#drawSpectra();
    });
  }

  #switchBand() {
    this.#player.sides.forEach(({ stream }, index) => {
      stream.switchTo(settings.telephone ? { band: "telephone" } : {});
      if (stream.seconds) this.#summarise(index);
    });
  }

  async #summarise(index) {
    const { stream } = this.#player.sides[index];
    const [url, telephone] = [stream.url, settings.telephone];
    const summary = await stream.ask({ view: "spectrum" });
    if (url === stream.url && telephone === settings.telephone) this.#showSummary(index, summary);
  }

  #showSummary(index, summary) {
    const [low, median, high] = summary?.quartiles ?? [];
    const pitch = median ? `: median pitch ${median} Hz, middle half ${low}–${high} Hz` : ": no voice found";
    const name = this.#player.sides[index].element.getAttribute("aria-label");
    this.querySelector(".spectra-legend").children[index].textContent = summary ? name + pitch : name;
    this.#spectra[index] = summary?.spectrum ?? [];
    this.#drawSpectra();
  }

  #drawSpectra() {
    const canvas = this.querySelector(".spectra");
    if (canvas.clientWidth) drawSpectra(canvas, this.#spectra, Number(settings.top));
  }
}

customElements.define("expert-tools", ExpertTools);
