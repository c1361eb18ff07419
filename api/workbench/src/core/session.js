// Who is reading, and how: the token, the language, the colours and the store's prefixes.
import { go } from "./router.js";
import { createStore } from "./store.js";

export const session = createStore({
  token: "",
  public_reads: true,
  read_only: false,
  remote: false,
  prefixes: {},
  language: localStorage.getItem("language") ?? navigator.language,
  theme: localStorage.getItem("theme") ?? "system",
  asking: false,
  // Counts this tab's writes, so that what is shown is loaded again after each.
  edition: 0,
});

const bearer = (token) => (token ? { Authorization: `Bearer ${token}` } : {});
export const authorization = () => bearer(session.value.token);
export const mayRead = () => session.value.public_reads || Boolean(session.value.token);

async function ask(token) {
  const headers = bearer(/^[ -~]*$/.test(token) ? token : "");
  return (await fetch("/workbench/session", { headers })).json();
}

/** Loads everything on the page again. */
export async function refresh() {
  const answer = mayRead() && (await fetch("/api/prefix?built_in=true", { headers: authorization() }));
  session.set({ prefixes: answer?.ok ? await answer.json() : {}, edition: session.value.edition + 1 });
}

/** Whether the server takes a token. If so it is kept for this tab, or with `lasting` for this browser. */
export async function signIn(token, lasting = false) {
  const server = await ask(token);
  session.set(server);
  if (!server.has_token) return false;
  (lasting ? localStorage : sessionStorage).setItem("token", token);
  session.set({ token, asking: false });
  await refresh();
  return true;
}

export async function signOut() {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem("token");
  session.set({ token: "" });
  await refresh();
}

export function prefer(name, value) {
  localStorage.setItem(name, value);
  if (name === "theme") document.documentElement.dataset.theme = value;
  session.set({ [name]: value });
}

export async function startSession() {
  document.documentElement.dataset.theme = session.value.theme;
  const linked = location.hash.match(/^#token=(.+)/)?.[1];
  if (linked) {
    // Held until the server has answered, so that a reload meanwhile does not lose it.
    sessionStorage.setItem("offered", linked);
    go(location.pathname + location.search);
  }
  const token = sessionStorage.getItem("offered") ?? sessionStorage.getItem("token") ?? localStorage.getItem("token");
  if (!(await signIn(token ?? ""))) await refresh();
  sessionStorage.removeItem("offered");
}
