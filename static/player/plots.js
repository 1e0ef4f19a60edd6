// Painting the expert's displays.

import { clock, surface } from "./drawing.js";

const WAVE_HEIGHT = 60;
const AXIS_HEIGHT = 20;
const PITCH_HZ = [60, 500];
const SPECTRUM_DB = [-110, -40];

/** Round values between two ends, about `count` of them at most. */
function ticks(from, to, count, base = 10) {
  const least = (to - from) / count;
  const unit = base ** Math.floor(Math.log(least) / Math.log(base));
  const step = [1, 2, 5, 10, 30, 60].map((factor) => factor * unit).find((size) => size >= least);
  const first = Math.ceil(from / step);
  return { step, values: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step) };
}

function label(pen, text, x, y, align, colour) {
  Object.assign(pen, { font: "11px system-ui, sans-serif", textAlign: align, textBaseline: "middle", lineJoin: "round" });
  Object.assign(pen, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 3 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** How far up the spectrogram a point of the plot is, from 0 to 1. */
export const heightInSpectrogram = (y, height) => (height - AXIS_HEIGHT - y) / (height - AXIS_HEIGHT - WAVE_HEIGHT);

/** `drawn` may be of an earlier view: it is stretched into place until the right one arrives. */
export function drawScope(canvas, [start, end], drawn, showPitch) {
  const { pen, width, height, colour } = surface(canvas);
  const x = (seconds) => ((seconds - start) / (end - start)) * width;
  const floor = height - AXIS_HEIGHT;
  const y = (share) => floor - share * (floor - WAVE_HEIGHT);
  if (drawn) {
    const [left, right] = drawn.view.map(x);
    pen.drawImage(drawn.picture, left, y(1), right - left, floor - y(1));
    drawSamples(pen, drawn, left, right, colour("tone"));
    if (showPitch) drawPitch(pen, drawn.pitch, x, y, width, colour("pitch"));
    for (let hertz = 1000; hertz < drawn.top; hertz += 1000) {
      label(pen, `${hertz / 1000} kHz`, 3, y(hertz / drawn.top), "left", colour("ink"));
    }
  }
  const { step, values } = ticks(start, end, width / 70, end - start > width / 70 ? 60 : 10);
  pen.fillStyle = colour("edge");
  pen.fillRect(0, floor, width, 1);
  for (const seconds of values) pen.fillRect(x(seconds), floor, 1, 4);
  for (const seconds of values.filter((one) => x(one) > 22 && x(one) < width - 22)) {
    label(pen, clock(seconds, Math.max(0, -Math.floor(Math.log10(step)))), x(seconds), floor + 12, "center", colour("muted"));
  }
}

function drawSamples(pen, { lowest, highest }, left, right, colour) {
  const scale = (WAVE_HEIGHT / 2 - 2) / Math.max(300, ...highest, -Math.min(...lowest));
  pen.beginPath();
  lowest.forEach((low, column) => {
    const x = left + ((column + 0.5) / lowest.length) * (right - left);
    for (const sample of [low, highest[column]]) pen.lineTo(x, WAVE_HEIGHT / 2 - sample * scale);
  });
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1, lineJoin: "round" }).stroke();
}

function drawPitch(pen, points, x, y, width, colour) {
  const share = (hertz) => Math.log(hertz / PITCH_HZ[0]) / Math.log(PITCH_HZ[1] / PITCH_HZ[0]);
  for (const [fill, radius] of [["#fff", 2.4], [colour, 1.6]]) {
    pen.beginPath();
    for (const [seconds, hertz] of points) {
      pen.moveTo(x(seconds), y(share(hertz)));
      pen.arc(x(seconds), y(share(hertz)), radius, 0, 2 * Math.PI);
    }
    Object.assign(pen, { fillStyle: fill }).fill();
  }
  for (const hertz of [75, 100, 150, 200, 300, 400]) label(pen, `${hertz} Hz`, width - 3, y(share(hertz)), "right", colour);
}

/** Each spectrum is a list of [hertz, decibels]. The second is dashed, so that colour is not needed. */
export function drawSpectra(canvas, spectra, top) {
  const { pen, width, height, colour } = surface(canvas);
  const x = (hertz) => 56 + (hertz / top) * (width - 76);
  const y = (level) => 8 + ((SPECTRUM_DB[1] - level) / (SPECTRUM_DB[1] - SPECTRUM_DB[0])) * (height - 8 - AXIS_HEIGHT);
  const [floor, ceiling] = SPECTRUM_DB.map(y);
  for (const level of ticks(...SPECTRUM_DB, 4).values) {
    Object.assign(pen, { fillStyle: colour("line") }).fillRect(x(0), y(level), x(top) - x(0), 1);
    label(pen, `−${-level} dB`, x(0) - 5, y(level), "right", colour("muted"));
  }
  for (const hertz of ticks(0, top, width / 80).values) {
    Object.assign(pen, { fillStyle: colour("line") }).fillRect(x(hertz), ceiling, 1, floor - ceiling);
    label(pen, `${hertz / 1000} kHz`, x(hertz), floor + 12, "center", colour("muted"));
  }
  pen.save();
  pen.beginPath();
  pen.rect(x(0), 0, x(top) - x(0), floor);
  pen.clip();
  spectra.forEach((spectrum, side) => {
    pen.beginPath();
    for (const [hertz, level] of spectrum) pen.lineTo(x(hertz), y(level));
    pen.setLineDash(side ? [6, 3] : []);
    Object.assign(pen, { strokeStyle: colour(side ? "tone-b" : "tone-a"), lineWidth: 2 }).stroke();
  });
  pen.restore();
}
