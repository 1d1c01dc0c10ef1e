import { fill, h } from "./dom.js";
import { problem } from "./messages.js";

let made = 0;

export function field(label, control, hint) {
  control.id = `field-${++made}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("p.hint", { id: `${control.id}-hint` }, hint));
}

export function input(name, value, attributes) {
  return h("input", { name, value, dir: "auto", autocomplete: "off", ...attributes });
}

export function money(name, value, attributes) {
  return input(name, value, { type: "number", min: 0, step: "any", ...attributes });
}

export function textarea(name, value, attributes) {
  return h("textarea", { name, rows: 2, dir: "auto", ...attributes }, value);
}

/** Each option is a value and its label. */
export function select(name, options, chosen, attributes) {
  return h("select", { name, ...attributes },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

export function checkbox(name, label, checked = false, value = "on") {
  return h("label.check", h("input", { type: "checkbox", name, checked, value }), label);
}

export function folded(summary, ...content) {
  return h("details.folded", h("summary", summary), h("div.stack", content));
}

export const linesOf = (text) => (text ?? "").split("\n").map((line) => line.trim()).filter(Boolean);

/** Runs one press at a time. The button is not disabled, which would drop the focus. */
async function pressed(button, errors, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  fill(errors);
  try {
    await work();
  } catch (error) {
    fill(errors, problem(error)).scrollIntoView({ block: "nearest" });
  } finally {
    button.ariaDisabled = null;
  }
}

/** A button whose failure shows in `errors`. */
export function action(label, errors, work) {
  const button = h("button", { type: "button", onclick: () => pressed(button, errors, work) }, label);
  return button;
}

/** `submit` is given the FormData. Ctrl+Enter submits from any field. */
export function form({ label, submit, beside, isDanger }, ...fields) {
  const errors = h("div");
  const button = h(isDanger ? "button.danger" : "button.primary", { type: "submit" }, label);
  const element = h("form.stack", {
    onsubmit(event) {
      event.preventDefault();
      pressed(button, errors, () => submit(new FormData(element)));
    },
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
    },
  }, fields, errors, h("div.actions", button, beside));
  return element;
}

/** `draw` is given the function that closes it. */
export function openDialog(title, draw) {
  const id = `dialog-${++made}`;
  const dialog = h("dialog", { "aria-labelledby": id, onclose: () => dialog.remove() });
  document.body.append(fill(dialog, h("h2", { id }, title), draw(() => dialog.close())));
  dialog.showModal();
}

/** A form in a dialog, which stays open if it fails. */
export function askFor(title, { submit, ...options }, ...fields) {
  openDialog(title, (close) => {
    const beside = h("button", { type: "button", onclick: close, autofocus: options.isDanger }, "Back");
    return form({ ...options, beside, submit: (data) => submit(data).then(close) }, fields);
  });
}

export function confirmThen(title, consequence, label, submit) {
  askFor(title, { label, submit, isDanger: true }, h("p", { dir: "auto" }, consequence));
}
