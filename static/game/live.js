// Keeps the [data-live] part of a game's page current, and sends a phone's vote until it arrives.

const POLL_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 8000;

const live = document.querySelector("[data-live]");
const trouble = document.querySelector("[data-live-trouble]");
let unsent = null;
let shownHtml = "";
let wake = () => {};

live?.closest("form")?.addEventListener("submit", (event) => {
  event.preventDefault();
  unsent = new URLSearchParams(new FormData(event.target));
  unsent.set(event.submitter.name, event.submitter.value);
  wake();
});

function report(text) {
  trouble.hidden = !text;
  if (trouble.textContent !== text) trouble.textContent = text;
}

function show(html) {
  if (html === shownHtml) return;
  const focused = live.contains(document.activeElement) && document.activeElement.id;
  live.innerHTML = shownHtml = html;
  if (focused) document.getElementById(focused)?.focus();
}

/** Gives false once there is no point in asking again. */
async function exchange() {
  const vote = unsent;
  const stage = live.querySelector("[data-stage]")?.dataset.stage ?? "";
  if (stage === "over") return false;
  const options = { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS), ...(vote && { method: "POST", body: vote }) };
  const reply = await fetch(`${live.dataset.live}?shown=${stage}`, options);
  if (reply.status >= 500) throw new Error(reply.statusText);
  if (!reply.ok || reply.redirected) {
    report("This page has lost the game. Reload it, with cookies allowed.");
    return false;
  }
  if (reply.status === 200) show(await reply.text());
  if (unsent === vote) unsent = null;
  report("");
  return true;
}

// One request at a time, so that a slow poll cannot overwrite a newer vote.
for (let goOn = Boolean(live); goOn; ) {
  const sending = unsent;
  goOn = await exchange().catch(() => {
    report(unsent ? "No connection. Your vote will be sent when it is back." : "No connection. Trying again…");
    return true;
  });
  if (unsent && unsent !== sending) continue;
  await new Promise((resume) => setTimeout((wake = resume), POLL_MILLISECONDS));
}
