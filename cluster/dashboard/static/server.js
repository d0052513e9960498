// Requests to the server, and polling it.

/** The status of an answer to a request that is wrong, or names something that is gone. */
export const REFUSED = 400;

const LATE_SECONDS = 10;
// Each polling function's latest failure, so that one's success does not hide another's trouble.
const troubles = new Map();

export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return `/api/${path}?${new URLSearchParams(given)}`;
}

export function get(path, query, signal) {
  return ask(url(path, query), { signal });
}

export function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return ask(url(path), { method: "POST", headers, body: JSON.stringify(body), signal });
}

/** Return the JSON of an answer. An error has a `status` only if the server answered. */
async function ask(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The dashboard does not answer.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  const message = isJson ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(message), { status: response.status });
}

/** Call `update` now, and then repeatedly while the page is visible, until `signal` aborts. */
export async function follow(signal, update, seconds = 1) {
  signal.addEventListener("abort", () => tellTrouble(update, null));
  await attempt(signal, update);
  repeat(signal, update, seconds);
}

export function pause(seconds) {
  return new Promise((wake) => setTimeout(wake, 1000 * seconds));
}

async function repeat(signal, update, seconds) {
  for (await pause(seconds); !signal.aborted; await pause(seconds)) {
    if (!document.hidden) await attempt(signal, update);
  }
}

/** Call `update`. If it fails or is slow, show a banner, so stale figures do not pass for live. */
async function attempt(signal, update) {
  const tell = (message) => signal.aborted || tellTrouble(update, message);
  const late = setTimeout(tell, 1000 * LATE_SECONDS, "Still waiting for an answer.");
  try {
    await update();
    tell(null);
  } catch (error) {
    tell(`${error.message} Trying again.`);
  } finally {
    clearTimeout(late);
  }
}

function tellTrouble(update, message) {
  if (message) troubles.set(update, message);
  else troubles.delete(update);
  const [first] = troubles.values();
  Object.assign(document.getElementById("trouble"), { hidden: !first, textContent: first ?? "" });
}
