// What the editor offers: keywords, variables, prefixes, the store's classes and properties, and resources by name.
import { insertCompletionText } from "@codemirror/autocomplete";
import { get, inLanguage } from "../../core/api.js";
import { session } from "../../core/session.js";
import { shorten } from "../../core/terms.js";

const KEYWORDS =
  `SELECT DISTINCT WHERE FILTER OPTIONAL UNION MINUS GRAPH SERVICE VALUES BIND AS ASK CONSTRUCT DESCRIBE PREFIX FROM
  NAMED GROUP_BY ORDER_BY HAVING LIMIT OFFSET ASC DESC EXISTS NOT_EXISTS INSERT DELETE DATA WITH COUNT SUM MIN MAX AVG SAMPLE STR LANG
  LANGMATCHES DATATYPE BOUND IF COALESCE REGEX REPLACE CONTAINS STRSTARTS STRENDS STRLEN SUBSTR CONCAT LCASE UCASE YEAR MONTH DAY NOW
  isIRI isBlank isLiteral`
    .split(/\s+/)
    .map((word) => ({ label: word.replace("_", " "), boost: 2 }))
    .concat({ label: "GROUP_CONCAT" });

const declaredIn = (text) =>
  Object.fromEntries(
    [...text.matchAll(/\bPREFIX\s+([\w.-]*):\s*<([^>]*)>/gi)].map(([, prefix, space]) => [prefix, space]),
  );

/** An option that inserts an IRI, and declares its prefix so that the query also runs elsewhere. */
function naming({ iri, label }, prefixes, more) {
  const name = shorten(iri, prefixes);
  function apply(view, _, from, to) {
    const closed = view.state.sliceDoc(from, from + 1) === "<" && view.state.sliceDoc(to, to + 1) === ">";
    view.dispatch(insertCompletionText(view.state, name, from, to + closed));
    const [prefix, text] = [name.split(":")[0], view.state.doc.toString()];
    if (name[0] === "<" || prefix in declaredIn(text)) return;
    view.dispatch({ changes: { from: 0, insert: `PREFIX ${prefix}: <${prefixes[prefix]}>\n` } });
  }
  // It is matched by its name and by its label, since OBO's and Wikidata's names say nothing.
  return { label: `${name} ${label}`, displayLabel: name, detail: label, apply, ...more };
}

/** `vocabulary` gives a promise of the store's classes and properties. */
export const completions = (vocabulary, withKeywords) => async (context) => {
  const word = context.matchBefore(/(?:[?$]\w*|<[^\s<>]*|[\p{L}\w:.-]*)/u);
  const text = context.state.doc.toString();
  const before = text.slice(Math.max(0, word.from - 200), word.from);
  const line = before.slice(before.lastIndexOf("\n") + 1).replace(/<[^\s>]*>|"[^"]*"/g, "");
  const wantsClass = /(\sa|rdf:type|rdfs:subClassOf\*?)\s+$/.test(before);
  if (
    /[#"]/.test(line) ||
    !(context.explicit || wantsClass || /^([?$\p{L}:]|<\p{L})/u.test(word.text)) ||
    (word.text === "a" && !context.explicit)
  )
    return null;
  const offer = (options) => ({ from: word.from, options });

  if (/^[?$]/.test(word.text)) {
    const others = (text.slice(0, word.from) + text.slice(word.to)).match(/[?$]\w+/g);
    return offer([...new Set(others)].map((label) => ({ label })));
  }
  if (/\bPREFIX\s+$/i.test(before))
    return offer(Object.entries(session.value.prefixes).map(([prefix, space]) => ({ label: `${prefix}: <${space}>` })));

  const prefixes = { ...session.value.prefixes, ...declaredIn(text) };
  const byName = !wantsClass && /^[\p{L}\w-]{3,}$/u.test(word.text);
  const [{ classes, properties }, named] = await Promise.all([
    vocabulary(),
    byName ? get("/api/complete", inLanguage({ text: word.text, limit: 6 })).catch(() => []) : [],
  ]);
  const wantsProperty = /;\s*$/.test(before);
  const known = wantsClass ? classes : wantsProperty ? properties : [...properties, ...classes];
  const ranked = known.map((one) => naming(one, prefixes, { boost: Math.min(1, Math.log10(1 + one.count) / 6) }));
  const others = named.filter(({ iri }) => !iri.startsWith("_:") && !known.some((one) => one.iri === iri));
  return offer([
    ...(withKeywords && !wantsClass && !wantsProperty ? KEYWORDS : []),
    ...ranked,
    ...others.map((one) => naming(one, prefixes, { boost: -5 })),
  ]);
};
