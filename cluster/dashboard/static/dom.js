// Building elements. A child that is not a node becomes text, so nothing is ever read as markup.

/**
 * Make an HTML element. An attribute such as `onclick` adds a listener, and one that is false, null
 * or undefined is left out.
 */
export function el(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. Lists are flattened, and false, null and undefined dropped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** The content security policy forbids a `style` attribute, but allows setting its properties. */
function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

/** Wrap a handler to ignore the second half of a double click, which may hit a redrawn element. */
export function singleClick(handler) {
  return (event) => event.detail > 1 || handler(event);
}

/** Let a path or a spec wrap after its punctuation, so that it need not break inside a word. */
export function breakable(name) {
  return name.split(/(?<=[/,:_=|])/).flatMap((part, at) => (at ? [el("wbr"), part] : part));
}

export function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/** Return the address of a view. A list in `query` gives its name several values. */
export function address(view, query = {}) {
  const pairs = ([name, values]) => [values].flat().filter(isPresent).map((item) => [name, item]);
  const given = Object.entries(query).flatMap(pairs);
  return `#/${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export function card(title, ...children) {
  return el("section", { class: "card" }, title && el("h2", {}, title), children);
}

export function problem(error) {
  return el("p", { class: "problem", role: "alert" }, error.message ?? error);
}

/**
 * Make a table. Each column is {title, cell, number, class, about, sorted}: `cell(row, index)`
 * returns the content, `number` aligns it to the right, `about` is the heading's tooltip, and
 * `sorted` is "ascending" or "descending" if the rows are in its order.
 */
export function table(columns, rows, rowAttributes = () => ({})) {
  const kind = (column) => classes(column.number && "number", column.class) || null;
  const heads = columns.map((head) =>
    el("th", { class: kind(head), title: head.about, "aria-sort": head.sorted }, head.title),
  );
  const lines = rows.map((row, index) => {
    const cell = (column) => el("td", { class: kind(column) }, column.cell(row, index));
    return el("tr", rowAttributes(row), columns.map(cell));
  });
  const body = [el("thead", {}, el("tr", {}, heads)), el("tbody", {}, lines)];
  return el("div", { class: "scroller" }, el("table", {}, body));
}

/** Large figures in a row. Each is [label, value, note]. */
export function figures(...items) {
  const figure = ([label, value, note]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value, note && el("small", {}, note)));
  return el("dl", { class: "figures" }, items.filter(Boolean).map(figure));
}

export function badge(word, tone = word) {
  return el("span", { class: `badge ${tone}` }, word);
}

/** Add a style sheet to the page, unless it is there already. */
export function loadStyles(href) {
  if (document.querySelector(`link[href="${href}"]`)) return Promise.resolve();
  return new Promise((done) => {
    document.head.append(el("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  });
}
