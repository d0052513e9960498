// Asking the server, once or again and again.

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

async function ask(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The dashboard does not answer.");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

/** Call `update` now, and again after each pause while the page is in view, until `signal`. */
export async function follow(signal, update, seconds = 1) {
  await update();
  repeat(signal, update, seconds);
}

async function repeat(signal, update, seconds) {
  const trouble = document.getElementById("trouble");
  signal.addEventListener("abort", () => (trouble.hidden = true));
  for (;;) {
    await new Promise((wake) => setTimeout(wake, 1000 * seconds));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      await update();
      trouble.hidden = true;
    } catch (error) {
      if (signal.aborted) return;
      trouble.textContent = `${error.message} Trying again.`;
      trouble.hidden = false;
    }
  }
}
