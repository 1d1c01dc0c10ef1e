import { withQuery } from "./navigation.js";

export const API = "/api/v1";

class Failure extends Error {
  constructor(status, { cause, fix }) {
    super(cause);
    Object.assign(this, { status, cause, fix });
  }
}

export async function request(path, options) {
  const response = await fetch(API + path, options).catch(() => {
    const fix = "Check that `doggedly serve` is running, then try again.";
    throw new Failure(0, { cause: "The server does not answer.", fix });
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("token-needed"));
  const body = await response.json().catch(() => null);
  throw new Failure(response.status, body?.error ?? { cause: `HTTP error ${response.status}.` });
}

export async function get(path, query) {
  return (await request(withQuery(path, query))).json();
}

export async function send(method, path, body = {}, headers = {}) {
  const response = await request(path, {
    method,
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
  return response.status === 204 ? null : response.json();
}

/** Sending the same body again, as after a lost reply, uses the same key and so starts one run. */
export function starter(path) {
  let sent, key;
  return (body) => {
    if (sent !== JSON.stringify(body)) {
      sent = JSON.stringify(body);
      // randomUUID is missing on plain http away from localhost.
      key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    }
    return send("POST", path, body, { "Idempotency-Key": key });
  };
}
