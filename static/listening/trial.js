// The trial page. It stays loaded, and each answer's reply holds the next trial.

import "../player/pair.js";
import { Stopwatch, discard, keep, recall } from "./draft.js";
import { ask, askUntilAnswered } from "./requests.js";

const NOTES_DELAY_MS = 600;

const byId = (id) => document.getElementById(id);
const player = document.querySelector("pair-player");
const form = byId("answer");
const { home, required, shortShare } = form.dataset;
const stopwatch = new Stopwatch(() => !document.hidden || player.hasAttribute("data-playing"));

let trial;
let sending = false;
let notesUnsaved = false;
let notesTimer;

function say(id, text) {
  byId(id).textContent = text ?? "";
  byId(id).hidden = !text;
}

function show(next, { autoplay = false } = {}) {
  const isNewPair = next.audio[0] !== trial?.audio[0];
  const kept = recall(next.turn);
  const draft = { ...next.draft, ...kept };
  // Notes typed since on another device replace those that this browser has already handed over.
  if (!kept.notesUnsaved) draft.notes = next.draft.notes;
  trial = next;
  form.reset();
  for (const name of ["decision", "confidence", "llr", "notes"]) {
    if (form.elements[name]) form.elements[name].value = draft[name] ?? "";
  }
  if (isNewPair) {
    stopwatch.set(draft.seconds ?? 0);
    player.load(trial.audio, { autoplay, heard: draft.heard });
    scrollTo(0, 0);
  }
  showWords();
  if (!isNewPair) byId("news").scrollIntoView({ block: "nearest" });
  showNeeded();
  notesUnsaved = false;
  if (form.elements.notes) say("notes-status", "Notes save as you type.");
  if (kept.notesUnsaved) notesChanged();
  if (kept.sending) send();
}

function showWords() {
  const { heading, advice, members, phase } = trial;
  byId("heading").textContent = heading;
  document.title = `${heading} · HASR`;
  byId("progress").value = trial.progress;
  byId("advice").hidden = !advice;
  for (const part of ["headline", "detail", "where"]) say(`advice-${part}`, advice?.[part]);
  if (advice) player.mark(advice.marks);
  say("feedback", trial.feedback);
  say("given", phase === "advised" ? `${trial.given} Now give your final answer.` : trial.given);
  byId("members").hidden = !members;
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const entry = ({ name, answer, notes }) => [element("dt", name), element("dd", `${answer}\n${notes}`.trim())];
  byId("members").replaceChildren(...(members ?? []).flatMap(entry));
  byId("fields").hidden = form.noValidate = phase === "feedback";
  byId("send").textContent = { answering: "Send answer", advised: "Send final answer", feedback: "Next" }[phase];
}

function listeningNeeded() {
  if (trial.phase !== "answering") return "";
  const durations = player.durations();
  const lacking = player.heardSeconds().flatMap((heard, side) => {
    const left = Math.min(required, shortShare * durations[side] || Infinity) - heard;
    return left > 0 ? [`${Math.ceil(left)} s more of ${"AB"[side]}`] : [];
  });
  return lacking.length ? `Listen to ${lacking.join(" and ")} first.` : "";
}

function showNeeded() {
  const needed = listeningNeeded();
  if (!needed && byId("status").textContent.startsWith("Listen to")) say("status");
  say("needed", needed);
}

const current = () => ({
  ...Object.fromEntries(new FormData(form)),
  turn: trial.turn,
  heard: player.heard(),
  seconds: stopwatch.read(),
});
const toPost = () => ({ ...current(), heard: JSON.stringify(player.heard()) });
const keepDraft = () => trial && keep({ ...current(), sending, notesUnsaved });

async function send() {
  if (sending) return;
  sending = true;
  keepDraft();
  byId("fields").inert = true;
  const reply = await askUntilAnswered(`${home}answer/`, toPost(), () =>
    say("status", "The server cannot be reached, or cannot store anything just now. Your answer is kept here, and is sent as soon as possible."),
  );
  sending = byId("fields").inert = false;
  keepDraft();
  if (!reply) return location.reload();
  if (reply.error) return say("status", reply.error);
  say("status", reply.accepted ? "" : "That pair already has an answer, which is saved. This is what comes next.");
  advance(reply.trial, { autoplay: byId("autoplay").checked });
  byId("heading").focus({ preventScroll: true });
}

function advance(next, options) {
  discard();
  if (next) return show(next, options);
  trial = null;
  player.pause();
  location.replace(home);
}

/** Another tab, device or team member may have answered meanwhile. */
async function catchUp() {
  const before = trial;
  const reply = await ask(`${home}state/`).catch(() => null);
  if (!reply?.trial || sending || trial !== before || reply.trial.turn === trial?.turn) return;
  show(reply.trial);
  say("status", "That pair was answered in another window. This is what comes next.");
}

function notesChanged() {
  notesUnsaved = true;
  say("notes-status", "Saving…");
  clearTimeout(notesTimer);
  notesTimer = setTimeout(saveNotes, NOTES_DELAY_MS);
}

async function saveNotes() {
  if (!trial) return;
  const posted = toPost();
  const reply = await ask(`${home}draft/`, posted).catch(() => null);
  if (!trial || posted.notes !== form.elements.notes.value) return;
  notesUnsaved = !reply?.accepted;
  keepDraft();
  say("notes-status", notesUnsaved ? "Kept in this browser, but not yet on the server." : "Saved.");
  if (!reply) notesTimer = setTimeout(saveNotes, 5 * NOTES_DELAY_MS);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!trial) return;
  const needed = listeningNeeded();
  if (needed) say("status", needed);
  else send();
});
// The second half of a double click would land on the next pair.
byId("send").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

form.addEventListener("input", ({ target }) => {
  if (target.name === "notes") notesChanged();
  if (target.name === "llr") {
    const value = Number(target.value.replace("−", "-").replace(",", "."));
    if (value) form.elements.decision.value = value > 0 ? "same" : "different";
  }
  keepDraft();
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("textarea, select, #llr")) return;
  if (key === "Enter") {
    if (event.repeat) return event.preventDefault();
    // A button that was only clicked keeps the focus, and must not take the key from the answer.
    if (target.matches("a, summary, button") && target === tabbedTo) return;
    event.preventDefault();
    return form.requestSubmit();
  }
  const choice = [...form.querySelectorAll("[data-key]")].find((radio) => radio.dataset.key === key.toLowerCase());
  if (!choice || sending) return;
  choice.click();
  tabbedTo = null;
});
let tabbedTo;
document.addEventListener("focusin", ({ target }) => (tabbedTo = target.matches(":focus-visible") && target));

player.addEventListener("heard", () => {
  if (!trial) return;
  showNeeded();
  keepDraft();
});
document.addEventListener("visibilitychange", () => (document.hidden ? keepDraft() : catchUp()));
addEventListener("focus", catchUp);
addEventListener("pagehide", keepDraft);

byId("autoplay").checked = localStorage.getItem("autoplay") !== "false";
byId("autoplay").addEventListener("change", ({ target }) => localStorage.setItem("autoplay", target.checked));

show(JSON.parse(byId("state").textContent));
