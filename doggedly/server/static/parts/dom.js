// Strings become text nodes and nothing else, so outside text cannot become markup.

/** `h("a.button", { href }, "Text")`. The attributes are optional, and children may be nested. */
export const h = (name, ...rest) => build("http://www.w3.org/1999/xhtml", name, rest);
export const svg = (name, ...rest) => build("http://www.w3.org/2000/svg", name, rest);

/** An element that holds outside text, which may run from right to left. */
export const prose = (name, ...children) => h(name, { dir: "auto" }, ...children);

function build(namespace, name, children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value === true) element.setAttribute(key, "");
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, children);
}

/** Children that are false, null or empty are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const drawn = new WeakMap();

/** Draws again only if the data changed, which spares the focus and the selection. */
export function redraw(element, data, draw) {
  const state = JSON.stringify([data]);
  if (drawn.get(element) === state) return;
  drawn.set(element, state);
  fill(element, draw(data));
}

export const isWebAddress = (url) => /^https?:\/\//i.test(url ?? "");

/** Anything but an http(s) address stays plain text. */
export function outsideLink(url, text = url) {
  if (!isWebAddress(url)) return prose("span", text);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", dir: "auto" }, text);
}

/** Columns from `firstNumber` on are aligned as figures. */
export function table(columns, rows, firstNumber = columns.length) {
  const cell = (tag) => (value, index) =>
    h(tag, { class: index >= firstNumber && "number", dir: "auto" }, value);
  return h("div.scrolls",
    h("table",
      h("thead", h("tr", columns.map(cell("th")))),
      h("tbody", rows.map((row) => h("tr", row.map(cell("td")))))));
}

/** Small details in a row, with dots between them. */
export function details(...items) {
  return h("p.details", items.flat().filter(Boolean).map((item) => h("span", item)));
}

export function figures(pairs) {
  return h("dl.figures", pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function pageHead(title, lead, ...actions) {
  return h("header.page-head",
    h("div", prose("h1", title), lead && prose("p.lead", lead)),
    actions.length > 0 && h("div.actions", actions));
}
