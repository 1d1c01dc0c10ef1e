import { API, get } from "../parts/api.js";
import { runPath, withQuery } from "../parts/navigation.js";
import { isOpen } from "./state.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 5000;

/**
 * Calls `on.status`, `on.step`, `on.source` and `on.fact` until the run ends, and `on.lost` with
 * whether the server is out of reach. Returns a function that takes the stream up again.
 */
export function follow(id, signal, on) {
  let events, after, retry;
  let wait = FIRST_WAIT_MS;
  let hasEnded = false;

  function close() {
    clearTimeout(retry);
    events?.close();
  }

  function open() {
    close();
    hasEnded = false;
    // A browser has six connections to a server for all its tabs, so hidden ones hold none.
    if (signal.aborted || document.hidden) return;
    events = new EventSource(withQuery(`${API}${runPath(id)}/events`, { after }));
    for (const kind of ["status", "step", "source", "fact"]) events.addEventListener(kind, receive);
    events.onopen = () => on.lost(false);
    // EventSource gives up for good on an error page, so all retries are made here.
    events.onerror = () => {
      // It does not tell why. A plain request brings up the sign-in form if that is the reason.
      if (events.readyState === EventSource.CLOSED) get(runPath(id)).catch(() => {});
      close();
      on.lost(true);
      retry = setTimeout(open, wait);
      wait = Math.min(2 * wait, LONGEST_WAIT_MS);
    };
  }

  function receive(event) {
    const data = JSON.parse(event.data);
    after = event.lastEventId;
    wait = FIRST_WAIT_MS;
    hasEnded = event.type === "status" && !isOpen(data);
    if (hasEnded) close();
    on[event.type](data);
  }

  signal.addEventListener("abort", close);
  document.addEventListener("visibilitychange", () => hasEnded || open(), { signal });
  open();
  return open;
}
