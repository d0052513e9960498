// Building elements. A child that is no node becomes text, so nothing is ever read as markup.

/** Attributes named on... are listeners; those that are false, null or undefined are left out. */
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

/** The content security policy forbids the attribute, but not this. */
function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

/** For what is redrawn after a click: a double click's second half would hit something else. */
export function singleClick(handler) {
  return (event) => event.detail > 1 || handler(event);
}

export function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/** The address of a view. A list gives a name several values. */
export function address(view, query = {}) {
  const pairs = ([name, values]) => [values].flat().filter(isPresent).map((one) => [name, one]);
  const given = Object.entries(query).flatMap(pairs);
  return `#/${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export function card(title, ...children) {
  return el("section", { class: "card" }, title && el("h2", {}, title), children);
}

export function problem(error) {
  return el("p", { class: "problem", role: "alert" }, error.message ?? error);
}

/** Each column is {title, cell: row => content, number: whether it is set flush right}. */
export function table(columns, rows, rowAttributes = () => ({})) {
  const kind = (column) => classes(column.number && "number", column.class) || null;
  const heads = columns.map((one) => el("th", { class: kind(one), title: one.about }, one.title));
  const lines = rows.map((row, index) => {
    const cells = columns.map((one) => el("td", { class: kind(one) }, one.cell(row, index)));
    return el("tr", rowAttributes(row), cells);
  });
  const body = [el("thead", {}, el("tr", {}, heads)), el("tbody", {}, lines)];
  return el("div", { class: "scroller" }, el("table", {}, body));
}

/** Large figures in a row. Each is [label, value, note]. */
export function figures(...items) {
  const one = ([label, value, note]) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, value, note && el("small", {}, note)));
  return el("dl", { class: "figures" }, items.filter(Boolean).map(one));
}

export function badge(word, tone = word) {
  return el("span", { class: `badge ${tone}` }, word);
}

/** For a view that has a style sheet of its own. */
export function loadStyles(href) {
  if (document.querySelector(`link[href="${href}"]`)) return Promise.resolve();
  return new Promise((done) => {
    document.head.append(el("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  });
}
