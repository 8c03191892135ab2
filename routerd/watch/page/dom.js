// Makes elements. Strings always become text, so a router's name can never be markup.

export const byId = (id) => document.getElementById(id);

export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

function filled(element, attributes, children) {
  element.append(...children);
  return set(element, attributes);
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Shows the text, or hides the element if there is none. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

export function offer(select, nobody, names) {
  select.replaceChildren(new Option(nobody, ""), ...names.map((name) => new Option(name, name)));
}

/** Keeps one drawing for each item, so that the element under the pointer outlives an update. */
export function keep(drawings, items, make) {
  for (const [key, drawing] of drawings) {
    if (!items.has(key)) {
      drawing.element.remove();
      drawings.delete(key);
    }
  }
  for (const [key, item] of items) {
    if (!drawings.has(key)) drawings.set(key, make(item));
  }
}
