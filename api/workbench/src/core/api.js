// Calls to the server. A failure becomes an ApiError that carries the server's own message.
import { address } from "./router.js";
import { authorization, refresh, session } from "./session.js";

export class ApiError extends Error {
  constructor(status, details) {
    super(details.error ?? `the server answered with status ${status}`);
    Object.assign(this, { status, details });
  }
}

const UNREACHABLE = { error: "the server cannot be reached; is `kg serve` still running?" };

export async function request(path, { method, body, text, signal, headers } = {}) {
  const json = body !== undefined && { "Content-Type": "application/json" };
  const response = await fetch(path, {
    method: method ?? (json ? "POST" : "GET"),
    body: json ? JSON.stringify(body) : text,
    headers: { ...authorization(), ...json, ...headers },
    signal,
  }).catch((error) => Promise.reject(signal?.aborted ? error : new ApiError(0, UNREACHABLE)));
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response;
}

const parsed = (response) => (response.status === 204 ? null : response.json());

export const get = (path, values, signal) => request(address(path, values), { signal }).then(parsed);
export const post = (path, body, signal) => request(path, { body, signal }).then(parsed);

/** `values` with the reader's language. */
export const inLanguage = (values) => ({ ...values, language: session.value.language });

function requireWriter() {
  if (session.value.read_only)
    throw new ApiError(403, { error: "this server is read-only: it serves files, not a store" });
  if (session.value.token) return;
  session.set({ asking: true });
  throw new ApiError(401, { error: "sign in with the server's token, then try again" });
}

/** A call that changes the store. It asks for the token if there is none, and reloads the page's data afterwards. */
export async function write(path, body, options) {
  requireWriter();
  const result = await request(path, { body, ...options }).then(parsed);
  await refresh();
  return result;
}

/** Sends files as a form, reporting the share sent. Only XMLHttpRequest tells that. */
export async function upload(path, files, onProgress) {
  requireWriter();
  const form = new FormData();
  for (const file of files) form.append("file", file);
  const call = new XMLHttpRequest();
  call.open("POST", path);
  call.responseType = "json";
  call.setRequestHeader("Authorization", authorization().Authorization);
  call.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
  await new Promise((finish) => {
    call.onloadend = finish;
    call.send(form);
  });
  if (call.status !== 200) throw new ApiError(call.status, call.response ?? UNREACHABLE);
  await refresh();
  return call.response;
}

export function saveFile(name, blob) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export const download = async (name, path, options) => saveFile(name, await (await request(path, options)).blob());
