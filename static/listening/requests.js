// Posting over a connection that may drop. The server takes each turn once, so sending again is safe.

const PATIENCE_MS = 15000;
const LONGEST_WAIT_MS = 4000;

/** Gives the server's JSON, or null for a refusal that only a fresh page can mend. Throws if nothing came. */
export async function ask(url, fields) {
  const posting = fields && { method: "POST", body: new URLSearchParams(fields) };
  const response = await fetch(url, { ...posting, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.status >= 500) throw new Error(`the server answered ${response.status}`);
  return response.headers.get("Content-Type") === "application/json" ? response.json() : null;
}

export async function askUntilAnswered(url, fields, onFailure) {
  for (let wait = 500; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    try {
      return await ask(url, fields);
    } catch {
      onFailure();
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }
}
