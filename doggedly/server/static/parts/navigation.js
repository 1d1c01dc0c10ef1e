export function go(address) {
  if (address !== location.pathname + location.search) history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Leaves out the values that are empty. */
export function withQuery(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Puts the page's state in the address, so that a reload comes back to it. */
export function keepInAddress(values) {
  history.replaceState(null, "", withQuery(location.pathname, values));
}

// The pages and the API have the same paths.
export const runPath = (id) => `/runs/${encodeURIComponent(id)}`;
export const monitorPath = (name) => `/monitors/${encodeURIComponent(name)}`;
