// The address bar is the state of every view.
import { createStore } from "./store.js";

const here = () => ({ path: location.pathname, params: new URLSearchParams(location.search), hash: location.hash });
export const route = createStore(here());

/** A query string. A list repeats its name, and empty values are left out. */
export function queryString(values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

export const address = (path, values) => path + queryString(values);

/** The present address with some parameters changed. */
export function changed(values) {
  const { path, params } = route.value;
  return address(path, {
    ...Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)])),
    ...values,
  });
}

export function go(target, { replace = false } = {}) {
  const same = target === location.pathname + location.search;
  history[replace || same ? "replaceState" : "pushState"](null, "", target);
  route.set(here());
}

export const setParams = (values, options) => go(changed(values), options);

/** A whole number that a parameter holds, else 0. */
export const wholeNumber = (params, name) => Math.max(0, parseInt(params.get(name), 10) || 0);

/** Follows plain clicks on links to the workbench's own pages without reloading. */
export function followLinks(isPage) {
  addEventListener("popstate", () => route.set(here()));
  addEventListener("click", (event) => {
    const link = event.target.closest?.("a[href]");
    if (!link || event.defaultPrevented || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const target = new URL(link.getAttribute("href"), location.href);
    if (target.origin !== location.origin || !isPage(target.pathname) || link.hasAttribute("download")) return;
    event.preventDefault();
    go(target.pathname + target.search);
  });
}
