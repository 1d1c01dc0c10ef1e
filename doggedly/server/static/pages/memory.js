import { get, send } from "../parts/api.js";
import { details, figures, h, outsideLink, pageHead, prose } from "../parts/dom.js";
import { action, askFor, confirmThen, field, input, select } from "../parts/forms.js";
import { empty, load, note, toast } from "../parts/messages.js";
import { go, withQuery } from "../parts/navigation.js";
import { counted, day, placeOf, shortened } from "../parts/words.js";
import { blocksOf, contextOf } from "../report/passages.js";
import { neighbourhood } from "./memory-graph.js";

export async function memoryPage({ query }) {
  const [q, entity] = [query.get("q"), query.get("entity")];
  const chosen = query.get("collection");
  const collection = chosen ?? "default";
  const [stats, bans] = await Promise.all([get("/memory", { collection }), get("/memory/bans", { collection })]);
  const address = (values) => withQuery("/memory", { collection: chosen, ...values });
  const entityAddress = (name) => address({ entity: name });

  async function forget(what) {
    const { fact_ids } = await send("POST", "/memory/forget", { what, collection });
    toast(`Forgot ${counted(fact_ids.length, "fact")}.`);
    go(address({ q, entity }));
  }

  async function ban(source) {
    const banned = await send("POST", "/memory/ban", { source, collection });
    toast(`Banned ${banned.source}, and forgot ${counted(banned.fact_ids.length, "fact")}.`);
    go(address({ q, entity }));
  }

  async function unban(source) {
    await send("POST", "/memory/unban", { source, collection });
    toast("The ban is lifted.");
    go(address({ q, entity }));
  }

  const factList = (facts) => h("ul.rows", facts.map((fact) => factRow(fact, forget)));

  async function found() {
    const { items, notice } = await get("/memory/search", { q, collection });
    return h("div.stack", notice && note(null, notice), items.length
      ? [h("h2.label", counted(items.length, "fact")), factList(items)]
      : empty("Nothing remembered matches", "Try other words, or another collection."));
  }

  async function around() {
    const { name, relations, facts } = await get("/memory/entity", { name: entity, collection });
    return h("div.stack", prose("h2", name),
      relations.length > 0 && neighbourhood(name, relations, entityAddress),
      h("h3.label", `${counted(facts.length, "fact")} about it`), factList(facts));
  }

  async function overview() {
    if (!stats.facts) {
      return empty("Nothing is remembered yet", "Each run leaves its facts here, and later runs build on them.",
        h("a.button.primary", { href: "/" }, "Ask a question"));
    }
    const { items } = await get("/memory/entities", { collection, limit: 40 });
    if (!items.length) return empty("Search what is remembered", "No fact relates two names yet, so there is no picture to draw.");
    return h("div.stack", h("h2.label", "Most connected"), h("ul.chips", items.map(({ name, relations }) =>
      h("li", h("a.button", { href: entityAddress(name) }, h("bdi", name), h("span.muted", relations))))));
  }

  const results = h("div.apart");
  load(results, entity ? around : q ? found : overview);
  const counts = ["facts", "entities", "relations", "contradictions"];
  return h("div.medium.stack",
    pageHead("Memory", "What earlier runs have learnt, each fact with its quote.",
      h("div.actions",
        h("button", { onclick: () => askWhatToForget(forget) }, "Forget a source or run"),
        h("button", { onclick: () => askWhatToBan(ban) }, "Ban a source"))),
    figures(counts.map((name) => [name, stats[name].toLocaleString("en")])),
    searchForm(q, collection, stats.store.collections),
    results,
    bans.items.length > 0 && banList(bans.items, unban));
}

function banList(sources, unban) {
  const errors = h("div");
  return h("section.stack.apart", h("h2.label", "Banned sources"), errors,
    h("ul.rows", sources.map((source) =>
      h("li.row", prose("p", source), action("Lift the ban", errors, () => unban(source))))));
}

function askWhatToBan(ban) {
  askFor("Ban a source", { label: "Ban it", isDanger: true, submit: (data) => ban(data.get("source")) },
    field("Domain, URL or path", input("source", "", { required: true, autofocus: true }),
      "Its facts are deleted from memory, and no run in this collection reads it again. Reports keep theirs."));
}

function searchForm(q, collection, sizes) {
  const names = Object.keys({ default: 0, ...sizes });
  const words = input("q", q, {
    type: "search", placeholder: "Search the facts", "aria-label": "Search the facts", "data-first": Boolean(q),
  });
  const choice = select("collection", names.map((name) => [name, `${name} (${sizes[name] ?? 0})`]), collection,
    { "aria-label": "Collection", onchange: search });

  function search(event) {
    event.preventDefault();
    go(withQuery("/memory", { collection: choice.value === "default" ? null : choice.value, q: words.value.trim() }));
  }

  return h("form.filters", { role: "search", onsubmit: search },
    words, names.length > 1 && choice, h("button", "Search"));
}

function factRow(fact, forget) {
  const ask = () => confirmThen("Forget this fact?",
    `“${shortened(fact.claim, 200)}” is deleted from memory. Reports keep their copy.`,
    "Forget it", () => forget(fact.id));
  const quote = blocksOf(fact.quote, [fact]);
  return h("li.row",
    h("div.fact",
      fact.claim === fact.quote ? quote : [prose("p", fact.claim), h("blockquote", quote)],
      details(outsideLink(fact.url, fact.title || placeOf(fact.url)), contextOf(fact, fact.title),
        `checked ${day(fact.checked_at)}`, fact.private && "private", fact.superseded_by && "superseded", fact.duplicate_of && "merged")),
    h("button.quiet", { onclick: ask, "aria-label": `Forget fact ${fact.id}` }, "Forget"));
}

function askWhatToForget(forget) {
  askFor("Forget a source or run", { label: "Forget its facts", isDanger: true, submit: (data) => forget(data.get("what")) },
    field("URL, path or run id", input("what", "", { required: true, autofocus: true }),
      "Its facts are deleted from memory. Reports keep theirs, and a later run can read the source again unless you ban it."));
}
