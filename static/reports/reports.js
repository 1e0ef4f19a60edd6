// Parts of a report load one by one. A busy server asks them to come back; any other failure is said aloud.
function failed({ detail: { elt: part, xhr } }) {
  if (!part.matches("[hx-trigger*=again]")) return;
  if (xhr.status === 429) setTimeout(() => htmx.trigger(part, "again"), 500 + 1000 * Math.random());
  else part.querySelector("[role=status]").textContent = "This could not be loaded. Reload the page to try again.";
}

document.addEventListener("htmx:responseError", failed);
document.addEventListener("htmx:sendError", failed);
