// The plan as a tree, and its editor.

import { fill, h, prose, redraw } from "../parts/dom.js";
import { form, select, textarea } from "../parts/forms.js";
import { awaitsReview, isOpen } from "./state.js";

export function planView(steer) {
  let run;
  let wasUnderReview = false;
  const heading = h("h2.label");
  const tree = h("div");
  const editing = h("div");
  const edit = h("button.quiet", { onclick: () => openEditor().querySelector("textarea").focus() }, "Edit plan");
  const element = h("section.card", h("header.card-head", heading, edit), tree, editing);

  function openEditor() {
    const isReview = awaitsReview(run);
    const editor = planEditor(run.sub_questions);
    const proposed = JSON.stringify(editor.read());

    async function submit() {
      const plan = editor.read();
      if (JSON.stringify(plan) !== proposed) await steer("PUT", "plan", { plan });
      else if (isReview) await steer("POST", "resume");
      closeEditor();
    }

    const beside = !isReview && h("button", { type: "button", onclick: closeEditor }, "Back");
    fill(editing, form({ label: isReview ? "Approve plan" : "Save plan", submit, beside },
      isReview && h("p.muted", "The run waits for you. Change, add or remove sub-questions, then approve."),
      editor.element));
    arrange();
    return editing;
  }

  function closeEditor() {
    const hadFocus = editing.contains(document.activeElement);
    fill(editing);
    arrange();
    if (hadFocus) edit.focus();
  }

  function arrange() {
    tree.hidden = editing.hasChildNodes();
    edit.hidden = tree.hidden || !isOpen(run) || !run.sub_questions.length;
  }

  function update(latest) {
    run = latest;
    const isUnderReview = awaitsReview(run);
    heading.textContent = isUnderReview ? "Review the plan" : "Plan";
    element.classList.toggle("wanted", isUnderReview);
    redraw(tree, [run.sub_questions, isOpen(run)], ([plan, mayCome]) => plan.length
      ? branches(plan, plan.filter((item) => !plan.some((each) => each.number === item.after)))
      : h("p.muted", mayCome ? "The plan is being made." : "This run made no plan."));
    if (isUnderReview && !wasUnderReview) openEditor();
    else if (!isOpen(run) || (wasUnderReview && !isUnderReview)) closeEditor();
    wasUnderReview = isUnderReview;
    arrange();
  }

  return { element, update };
}

function branches(plan, items) {
  return items.length > 0 && h("ul.plan", items.map((item) =>
    h(`li.${item.state}`,
      h("div.sub-question",
        h("span.bullet", { role: "img", "aria-label": `${item.number}, ${item.state}` },
          item.state === "answered" ? "✓" : item.number),
        h("div", prose("p", item.text), item.answer && prose("p.muted", item.answer))),
      branches(plan, plan.filter((each) => each.after === item.number)))));
}

/** An item's `after` is the other item itself, so that removing one renumbers the rest. */
function planEditor(plan) {
  const kept = plan.filter((item) => item.state !== "pruned");
  const items = kept.map(({ number, text }) => ({ number, text }));
  kept.forEach(({ after }, at) => (items[at].after = items.slice(0, at).find((each) => each.number === after)));
  const list = h("ol.plan-editor");
  const numberOf = (item) => items.indexOf(item) + 1;

  function row(item, at) {
    const earlier = items.slice(0, at).map((_, index) => [index + 1, `After ${index + 1}`]);
    return h("li",
      h("span.bullet", { "aria-hidden": "true" }, at + 1),
      textarea("", item.text, {
        rows: 1, "aria-label": `Sub-question ${at + 1}`,
        oninput: (event) => (item.text = event.target.value), required: true,
      }),
      select("", [[0, "At once"], ...earlier], numberOf(item.after), {
        "aria-label": `When sub-question ${at + 1} starts`, disabled: at === 0,
        onchange: (event) => (item.after = items[event.target.value - 1]),
      }),
      h("button.quiet", {
        type: "button", "aria-label": `Remove sub-question ${at + 1}`, disabled: items.length === 1,
        onclick: () => change(at, 1),
      }, "Remove"));
  }

  function change(at, removed, ...added) {
    items.splice(at, removed, ...added);
    fill(list, items.map(row));
    list.querySelectorAll("textarea")[Math.min(at, items.length - 1)].focus();
  }

  const add = h("button", { type: "button", onclick: () => change(items.length, 0, { text: "" }) },
    "Add a sub-question");
  return {
    element: h("div.stack", fill(list, items.map(row)), h("p", add)),
    read: () => items.map(({ text, after }) => ({ text, after: numberOf(after) || null })),
  };
}
