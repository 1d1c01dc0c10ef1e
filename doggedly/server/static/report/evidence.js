// The panel that shows a quote in the stored text of its source.

import { get } from "../parts/api.js";
import { details, fill, h, outsideLink, prose } from "../parts/dom.js";
import { badge, load } from "../parts/messages.js";
import { runPath } from "../parts/navigation.js";
import { day, placeOf } from "../parts/words.js";
import { contextOf } from "./passages.js";

const CONTEXT_CHARACTERS = 3000;

export function evidencePanel(runId, signal) {
  let openedBy = null;
  const switcher = h("div.switcher", { role: "group", "aria-label": "Quotes" });
  const body = h("div.evidence-body");
  const element = h("aside.evidence", { "aria-label": "Evidence", tabindex: -1, hidden: true },
    h("header.card-head", h("h2.label", "In the source"), h("button.quiet", { onclick: leave }, "Close")),
    switcher, body);

  /** Makes `target` open the facts. `rivals` are those that dispute them. */
  function opener(target, facts, rivals = []) {
    target.classList.add("cited");
    Object.assign(target, { role: "button", tabIndex: 0, ariaExpanded: "false" });
    target.addEventListener("click", () => {
      // Selecting a sentence to copy it ends in a click too.
      const selection = getSelection();
      if (selection.isCollapsed || !target.contains(selection.anchorNode)) open(target, facts, rivals);
    });
    target.addEventListener("keydown", (event) => {
      if (event.target !== target || (event.key !== "Enter" && event.key !== " ")) return;
      event.preventDefault();
      open(target, facts, rivals);
    });
    return target;
  }

  function open(target, facts, rivals) {
    close();
    openedBy = target;
    target.ariaExpanded = "true";
    const buttons = [...facts, ...rivals].map((fact, at) => h("button", {
      onclick() {
        buttons.forEach((button, index) => (button.ariaPressed = String(index === at)));
        show(fact, CONTEXT_CHARACTERS);
      },
    }, at < facts.length ? `Quote ${at + 1}` : `Against it ${at - facts.length + 1}`));
    fill(switcher, buttons).hidden = buttons.length < 2;
    element.hidden = false;
    element.focus({ preventScroll: true });
    target.scrollIntoView({ block: "nearest" });
    buttons[0].click();
  }

  async function show(fact, context) {
    await load(fill(body), async () => {
      const passage = await get(`${runPath(runId)}/facts/${encodeURIComponent(fact.id)}`, { context });
      return passageView(passage, fact, () => {
        element.focus();
        show(fact, null);
      });
    });
    const mark = body.querySelector("mark");
    if (!mark) return;
    const text = mark.parentElement;
    text.scrollTop = mark.offsetTop - Math.max(16, (text.clientHeight - mark.offsetHeight) / 3);
  }

  function close() {
    if (openedBy) openedBy.ariaExpanded = "false";
    openedBy = null;
    element.hidden = true;
  }

  function leave() {
    const target = openedBy;
    close();
    target?.focus();
  }

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !document.querySelector("dialog")) leave();
  }, { signal });
  return { element, opener, close };
}

function passageView({ source, page, before, quote, after, whole }, fact, showAll) {
  return [
    h("div.evidence-source",
      h("h3", outsideLink(source.url, source.title || placeOf(source.url))),
      details(placeOf(source.url), page && `page ${page}`, source.published, `read ${day(source.fetched_at)}`,
        fact.recalled && "from memory", fact.ocr && "read by OCR"),
      [contextOf(fact, source.title), fact.header].filter(Boolean).map((line) => prose("p.hint", line)),
      ["corroborated", "disputed"].includes(fact.status) && h("p", badge(fact.status))),
    h("div.stored", { tabindex: 0, role: "region", "aria-label": "Stored text", dir: "auto" },
      before, h("mark", quote), after),
    h("footer.evidence-foot",
      prose("span", whole ? "The whole text, as stored when it was read." : "Part of the stored text."),
      !whole && h("button.quiet", { onclick: showAll }, "Show all")),
  ];
}
