import { h, isWebAddress } from "./dom.js";

export const STOPPED_BECAUSE = {
  criteria_met: "the criteria were met",
  max_iterations: "it reached its limit of iterations",
  max_sources: "it reached its limit of sources",
  max_tool_calls: "it reached its limit of tool calls",
  max_tokens: "it reached its limit of tokens",
  max_time: "it reached its time limit",
  budget: "it reached its budget",
  criteria_unmet: "the research looked done, though not every criterion is met",
  search_failed: "every search failed",
  stalled: "it was finding nothing new",
  finish_requested: "it was asked to finish",
  cancelled: "it was cancelled",
  declined: "the model declined the question",
};

/** Small amounts keep four decimals, so that a paid call does not look free. */
export function dollars(amount) {
  if (amount > 0 && amount < 0.0001) return "<$0.0001";
  if (amount < 1) return `$${amount.toFixed(4).replace(/00$/, "")}`;
  return amount.toLocaleString("en", { style: "currency", currency: "USD" });
}

export function counted(number, noun) {
  const plural = noun.endsWith("ch") ? "es" : "s";
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : plural}`;
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export function moment(iso) {
  const words = new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: iso }, words);
}

export const day = (iso) => new Date(iso).toLocaleDateString([], { dateStyle: "medium" });

/** A page's host, or a file's name. */
export function placeOf(url) {
  try {
    if (/^(tool|mcp):/.test(url)) return decodeURIComponent(url.split(/[?#]/)[0]);
    const { host, pathname } = new URL(url);
    return isWebAddress(url) ? host : decodeURIComponent(pathname.split("/").pop());
  } catch {
    return url;
  }
}

/** Text in backticks becomes code. */
export function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));
}
