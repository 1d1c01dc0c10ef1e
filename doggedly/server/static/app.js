// Chooses the page for the address. A page is an async function that returns its content.

import { askPage } from "./pages/ask.js";
import { docsPage } from "./pages/docs.js";
import { memoryPage } from "./pages/memory.js";
import { monitorPage } from "./pages/monitor.js";
import { newMonitorPage } from "./pages/monitor-form.js";
import { monitorsPage } from "./pages/monitors.js";
import { runsPage } from "./pages/runs.js";
import { offerSignOut, signInPage } from "./pages/sign-in.js";
import { spendPage } from "./pages/spend.js";
import { fill, h } from "./parts/dom.js";
import { loading, problem } from "./parts/messages.js";
import { go } from "./parts/navigation.js";
import { runPage } from "./run/page.js";

// A pattern, its page, and the link in the masthead that it falls under.
const ROUTES = [
  [/^\/$/, askPage, "/"],
  [/^\/runs$/, runsPage, "/runs"],
  [/^\/runs\/([^/]+)$/, runPage, "/runs"],
  [/^\/monitors$/, monitorsPage, "/monitors"],
  [/^\/monitors\/([^/]+)$/, monitorPage, "/monitors"],
  [/^\/new-monitor$/, newMonitorPage, "/monitors"],
  [/^\/memory$/, memoryPage, "/memory"],
  [/^\/spend$/, spendPage, "/spend"],
  [/^\/docs$/, docsPage, "/docs"],
];

const main = document.getElementById("main");
let visit = null;

const routeOf = (path) => ROUTES.find(([pattern]) => pattern.test(path));

async function show(page, name = "") {
  const isFirst = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  fill(main, loading());
  const query = new URLSearchParams(location.search);
  // A bad escape in the name throws, so it is decoded where failures are caught.
  const open = async () => page({ name: decodeURIComponent(name), query, signal });
  const content = await open().catch(failedPage);
  if (signal.aborted) return;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent.slice(0, 80)} · Doggedly`;
  scrollTo(0, 0);
  (main.querySelector("[data-first]") ?? (isFirst ? null : main))?.focus({ preventScroll: true });
}

function failedPage(error) {
  const isMissing = error.status === 404 || error instanceof URIError;
  return h("div.narrow.stack",
    h("h1", isMissing ? "Nothing is here" : "This page did not load"),
    problem(error),
    h("p", isMissing
      ? h("a.button", { href: routeOf(location.pathname)[2] }, "Back to the list")
      : h("button", { onclick: route }, "Try again")));
}

function route() {
  const [pattern, page, section] = routeOf(location.pathname);
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.pathname === section ? "page" : null;
  }
  show(page, location.pathname.match(pattern)[1]);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const href = link.getAttribute("href");
  if (href.startsWith("#")) {
    event.preventDefault();
    const target = document.getElementById(href.slice(1));
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  } else if (href.startsWith("/") && routeOf(href.split("?")[0])) {
    event.preventDefault();
    go(href);
  }
});
addEventListener("popstate", route);
addEventListener("token-needed", () => main.querySelector(".sign-in") || show(signInPage));
offerSignOut();
route();
