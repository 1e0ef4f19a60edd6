// Painting a side's waveform and evidence, and writing its times.

const BAR_PITCH = 3;
const TALLEST_PEAK = 140; // of 255: all sides share one scale, and speech seldom goes higher
const LEAST_FULL_LLR = Math.log(100); // so that weak evidence never fills the strip

export const clamp = (value, lowest, highest) => Math.min(Math.max(value, lowest), highest);

export function clock(seconds, decimals = 0) {
  const scale = 10 ** decimals;
  const shown = Math.floor(seconds * scale + 1e-6) / scale;
  return `${Math.floor(shown / 60)}:${(shown % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/** Clears a canvas, and gives what is needed to paint on it in CSS pixels. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  for (const [name, size] of Object.entries({ width, height })) {
    const pixels = Math.round(size * devicePixelRatio);
    if (canvas[name] !== pixels) canvas[name] = pixels; // setting it allocates anew
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width + 1, height + 1);
  const style = getComputedStyle(canvas);
  return { pen, width, height, colour: (name) => style.getPropertyValue(`--${name}`) };
}

export function drawWaveform(canvas, peaks, seconds, heard) {
  const { pen, width, height, colour } = surface(canvas);
  const [heardColour, unheardColour] = [colour("tone"), colour("unheard")];
  const bars = Math.floor(width / BAR_PITCH);
  for (let bar = 0; bar < bars; bar++) {
    const first = Math.floor((bar * peaks.length) / bars);
    const under = peaks.slice(first, Math.max(Math.floor(((bar + 1) * peaks.length) / bars), first + 1));
    const peak = under.reduce((sum, one) => sum + one / under.length, 0);
    const size = clamp((peak / TALLEST_PEAK) * height, 2, height);
    const time = ((bar + 0.5) / bars) * seconds;
    pen.fillStyle = heard.some(([start, end]) => start <= time && time <= end) ? heardColour : unheardColour;
    pen.fillRect(bar * BAR_PITCH, (height - size) / 2, BAR_PITCH - 1, size);
  }
}

export function drawEvidence(canvas, stretches, seconds, strongest) {
  const { pen, width, height, colour } = surface(canvas);
  for (const { start, end, llr } of stretches) {
    pen.fillStyle = colour(llr > 0 ? "same" : "different");
    const size = (llr / Math.max(strongest, LEAST_FULL_LLR)) * (height / 2);
    pen.fillRect((start / seconds) * width, height / 2, Math.max(((end - start) / seconds) * width - 1, 1), -size);
  }
  pen.fillStyle = colour("edge");
  pen.fillRect(0, height / 2, width, 1);
}

/** The strip in words, for those who cannot see it. */
export function describeEvidence(stretches) {
  return [[1, "the same speaker"], [-1, "different speakers"]].flatMap(([sign, claim]) => {
    const [best] = stretches.filter(({ llr }) => sign * llr > 0).sort((one, other) => sign * (other.llr - one.llr));
    return best ? `The most support for ${claim} is from ${clock(best.start)} to ${clock(best.end)}.` : [];
  }).join(" ");
}
