// Terms and triples as labelled links. Data only ever becomes text, or a parameter of an address here.
import { useState } from "preact/hooks";
import { clipped } from "../core/format.js";
import { useLabel } from "../core/labels.js";
import { INFERRED, isBlank, isResource, literal, numberOf, resourceAddress, shorten, termOf } from "../core/terms.js";

const LONGEST_LITERAL = 320;

/** A name such as P108i_was_produced_by wraps between its words. */
const breakable = (text) => text.split(/(?<=_)/).flatMap((word, at) => (at ? [<wbr />, word] : [word]));

function ResourceLink({ term, label, quiet }) {
  return (
    <a
      class={quiet ? "term quiet" : "term"}
      href={resourceAddress(term)}
      title={isBlank(term) ? term : shorten(term.slice(1, -1))}
      dir="auto"
    >
      {breakable(clipped(useLabel(term, label), 200) || term)}
    </a>
  );
}

function Literal({ term }) {
  const [whole, setWhole] = useState(false);
  const { text, language, datatype } = literal(term);
  const type = datatype && shorten(datatype);
  const tag = language ?? (numberOf(term) === null && type);
  return (
    <span class="literal" title={type}>
      <span lang={language} dir="auto">
        {whole ? text : clipped(text, LONGEST_LITERAL) || "“”"}
      </span>
      {text.length > LONGEST_LITERAL && (
        <button type="button" class="link" onClick={() => setWhole(!whole)}>
          {whole ? "less" : "more"}
        </button>
      )}
      {tag && <small class="tag">{tag}</small>}
    </span>
  );
}

export const Term = ({ term, ...rest }) =>
  term && (isResource(term) ? <ResourceLink term={term} {...rest} /> : <Literal term={term} />);

/** What the API sends as `{iri, label}`. */
export const Named = ({ of, ...rest }) => <Term term={termOf(of.iri)} label={of.label} {...rest} />;

export const Triple = ({ of: [s, p, o], labels = {} }) => (
  <span class="triple">
    <Term term={s} label={labels[s]} /> <Term term={p} label={labels[p]} quiet /> <Term term={o} label={labels[o]} />
  </span>
);

export const graphName = (iri) =>
  !iri ? "the unnamed graph" : iri === INFERRED ? "inferred" : iri.replace(/^https?:\/\//, "");
