// Terms in N-Triples syntax, as the server sends them.
import { address } from "./router.js";
import { session } from "./session.js";

export const RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
export const RDFS = "http://www.w3.org/2000/01/rdf-schema#";
export const XSD = "http://www.w3.org/2001/XMLSchema#";
export const INFERRED = "urn:ontoloom:inferred";

const ESCAPED = { t: "\t", b: "\b", n: "\n", r: "\r", f: "\f" };
const NUMERIC = /#(decimal|double|float|.*[iI]nteger|(unsigned)?([lL]ong|[iI]nt|[sS]hort|[bB]yte))$/;

export const isIri = (term) => term[0] === "<" && term[1] !== "<";
export const isBlank = (term) => term.startsWith("_:");
export const isResource = (term) => isIri(term) || isBlank(term);
export const isWebAddress = (iri) => /^https?:\/\//i.test(iri);

/** The term for what the API calls an `iri`, which is a bare IRI or a blank node. */
export const termOf = (iri) => (isBlank(iri) ? iri : `<${iri}>`);
export const literalOf = (text, language) => JSON.stringify(text) + (language ? `@${language}` : "");

/** A literal's text, language and datatype. Tab-separated results write numbers and truth values bare. */
export function literal(term) {
  if (term[0] !== '"') {
    const type = /^(true|false)$/.test(term)
      ? "boolean"
      : /e/i.test(term)
        ? "double"
        : /\./.test(term)
          ? "decimal"
          : "integer";
    return { text: term, datatype: term[0] === "<" ? undefined : XSD + type };
  }
  const close = term.lastIndexOf('"');
  const text = term
    .slice(1, close)
    .replace(/\\(u\w{4}|U\w{8}|.)/g, (_, code) =>
      code[1] ? String.fromCodePoint(parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? code),
    );
  const suffix = term.slice(close + 1);
  return { text, language: suffix.match(/^@(.+)/)?.[1], datatype: suffix.match(/^\^\^<(.+)>/)?.[1] };
}

/** The number that a term is, else null. */
export function numberOf(term) {
  if (!term || isResource(term)) return null;
  const { text, datatype = "" } = literal(term);
  return NUMERIC.test(datatype) && text.trim() && Number.isFinite(Number(text)) ? Number(text) : null;
}

/** An IRI with a prefix where one fits, else in angle brackets. */
export function shorten(iri, prefixes = session.value.prefixes) {
  let best = null;
  for (const prefix in prefixes) {
    const namespace = prefixes[prefix];
    if (iri.startsWith(namespace) && (best === null || namespace.length > prefixes[best].length)) best = prefix;
  }
  const local = best === null ? "/" : iri.slice(prefixes[best].length);
  return /^(\w([\w.-]*[\w-])?)?$/.test(local) ? `${best}:${local}` : `<${iri}>`;
}

export const localName = (iri) => iri.match(/([^#/:]+)[#/]*$/)?.[1] ?? iri;

/** What to show for a term until, or unless, its label is known. */
export const plainText = (term) =>
  isIri(term) ? localName(term.slice(1, -1)) : isBlank(term) ? term : literal(term).text;

/** A term as a parameter. An IRI that could be taken for a prefixed name keeps its brackets. */
export const asParameter = (term) => (isIri(term) && isWebAddress(term.slice(1)) ? term.slice(1, -1) : term);

/** Every link to a resource leads to its page here, so no IRI is ever followed as an address. */
export const resourceAddress = (term) => address("/resource", { iri: asParameter(term) });

/** A path or a message with its IRIs shortened. */
export const shortenAll = (text) => text.replace(/<([^<>\s]+)>/g, (_, iri) => shorten(iri));

/** The same for reading only: an IRI that no prefix fits becomes its local name. */
export const briefly = (text) => shortenAll(text).replace(/<([^<>\s]+)>/g, (_, iri) => localName(iri));
