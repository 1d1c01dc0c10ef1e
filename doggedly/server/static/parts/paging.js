import { get } from "./api.js";
import { h } from "./dom.js";
import { action } from "./forms.js";

/** The first page of a list, with a button that adds the next. `ifNone` stands in for no items. */
export async function pagedList(path, query, { list, row, ifNone }) {
  let page = await get(path, query);
  if (!page.items.length) return ifNone;
  list.append(...page.items.map(row));
  const errors = h("div");
  const more = action("Show more", errors, async () => {
    page = await get(path, { ...query, cursor: page.next });
    const rows = page.items.map(row);
    list.append(...rows);
    rows[0]?.querySelector("a")?.focus();
    more.parentElement.hidden = !page.next;
  });
  return h("div.stack", list, errors, h("p", { hidden: !page.next }, more));
}
