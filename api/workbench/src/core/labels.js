// Labels for any term. Those asked for while a page is drawn are fetched together.
import { useLayoutEffect, useState } from "preact/hooks";
import { inLanguage, post } from "./api.js";
import { session } from "./session.js";
import { isResource, plainText } from "./terms.js";

const BATCH = 1000;
let known = new Map();
let knownFor = "";
let batch = null;

const version = () => `${session.value.edition} ${session.value.language}`;

function openBatch() {
  const opened = { terms: [] };
  opened.answer = new Promise((resume) => setTimeout(resume)).then(() => {
    if (batch === opened) batch = null;
    return post("/api/labels", inLanguage({ terms: opened.terms })).catch(() => ({}));
  });
  return opened;
}

function entry(term) {
  if (knownFor !== version()) [known, knownFor] = [new Map(), version()];
  if (!known.has(term)) {
    if (!batch || batch.terms.length === BATCH) batch = openBatch();
    batch.terms.push(term);
    const settle = (labels) =>
      Object.assign(found, { known: term in labels, label: labels[term] ?? plainText(term) }).label;
    const found = { promise: batch.answer.then(settle) };
    known.set(term, found);
  }
  return known.get(term);
}

/** The label of each term, by term. */
export async function labelsOf(terms) {
  const pairs = [...new Set(terms)].map(async (term) => [
    term,
    isResource(term) ? await entry(term).promise : plainText(term),
  ]);
  return Object.fromEntries(await Promise.all(pairs));
}

function useEntry(term) {
  const found = term && entry(term);
  const [, redraw] = useState(null);
  useLayoutEffect(() => void (found && found.label === undefined && found.promise.then(() => redraw(found))), [found]);
  return found;
}

/** A resource's label, unless `given` is one already. A blank node's own name is not. */
export function useLabel(term, given) {
  const found = useEntry((given == null || given === term) && term);
  return found ? (found.label ?? plainText(term)) : given;
}

export const useIsKnown = (term) => Boolean(useEntry(term).known);
