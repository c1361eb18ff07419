// The page of any resource.
import { Download, ExternalLink, ListFilter, Pencil, Route, SearchX, Shapes, SquareTerminal } from "lucide";
import { download, get, inLanguage } from "../../core/api.js";
import { counted, number, opening } from "../../core/format.js";
import { useAction, useLoad } from "../../core/hooks.js";
import { useLabel } from "../../core/labels.js";
import { address, changed } from "../../core/router.js";
import { session } from "../../core/session.js";
import {
  asParameter,
  isBlank,
  isResource,
  isWebAddress,
  literal,
  localName,
  resourceAddress,
  termOf,
} from "../../core/terms.js";
import { Network } from "../../drawings/Network.jsx";
import { Button, Card, CopyButton, Heading, joined, Menu, Meter, Tabs } from "../../parts/basics.jsx";
import { Violation } from "../../parts/evidence.jsx";
import { Empty, Loaded, Notice, Problem } from "../../parts/states.jsx";
import { Named } from "../../parts/Term.jsx";
import { Links, PAGE } from "./Links.jsx";

const FORMATS = { ttl: "Turtle", jsonld: "JSON-LD", nt: "N-Triples", rdf: "RDF/XML" };
const DEFINING = /([#/](definition|comment|description|abstract)|\/IAO_0000115)$/;
const MOST_CHILDREN = 12;
const LONGEST_DEFINITION = 400;

/** A definition in the reader's language, else in English or none. */
function definitionOf({ links }) {
  const values = links
    .filter(({ property, direction }) => direction === "out" && DEFINING.test(property.iri))
    .flatMap((one) => one.values);
  const texts = values.filter(({ term }) => !isResource(term)).map(({ term }) => literal(term));
  const inTongue = (tag) => texts.find(({ language = "en" }) => language.split("-")[0] === tag.split("-")[0]);
  const found = inTongue(session.value.language) ?? inTongue("en") ?? texts[0];
  return found && opening(found.text, LONGEST_DEFINITION);
}

export function Lineage({ place, label, iri }) {
  const at = (depth) => ({ "--depth": Math.max(0, Math.min(depth - 1, 12)) });
  const [first = [], ...others] = place.lineages;
  return (
    <>
      <ul class="lineage">
        {first.map((step, depth) => (
          <li style={at(depth)}>
            <Named of={step} />
          </li>
        ))}
        <li style={at(first.length)}>
          <strong>{label}</strong>
        </li>
        {place.children.map((child) => (
          <li style={at(first.length + 1)}>
            <Named of={child} />
          </li>
        ))}
        {place.total > place.children.length && (
          <li style={at(first.length + 1)}>
            <a class="muted" href={address("/ontologies/classes", { iri })}>
              {number(place.total - place.children.length)} more
            </a>
          </li>
        )}
      </ul>
      {others.length > 0 && (
        <p class="muted small">Also under {joined(others.map((line) => <Named of={line.at(-1)} />))}</p>
      )}
    </>
  );
}

function Related({ term }) {
  const related = useLoad((signal) => get("/api/related", inLanguage({ iri: term, limit: 8 }), signal));
  if (related.data?.length === 0) return null;
  const way = ({ triples, labels }) => triples.map((triple) => labels[triple[1]]).join(" › ");
  return (
    <Card title="Related">
      <Loaded of={related}>
        {(found) => (
          <ul class="ranking">
            {found.map((one) => (
              <li>
                <div>
                  <Named of={one} />
                  <a
                    class="way"
                    href={address("/paths", { from: asParameter(term), to: asParameter(termOf(one.iri)) })}
                  >
                    {way(one)}
                  </a>
                </div>
                <Meter share={one.score / found[0].score} />
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function Described({ found, place, params }) {
  const term = termOf(found.iri);
  const iri = asParameter(term);
  const label = useLabel(term, found.label);
  const validation = useLoad(
    !session.value.remote && ((signal) => get("/api/validate/resource", inLanguage({ iri: term }), signal)),
  );
  const violations = validation.data ?? [];
  const saving = useAction((format) =>
    download(`${localName(found.iri)}.${format}`, address("/resource", { iri, format })),
  );
  const side = (direction) => found.links.filter((one) => one.direction === direction);
  const drawn = params.get("view") === "graph";
  const definition = definitionOf(found);
  const kinds = found.classes.map((one) => (
    <a class="badge accent" href={resourceAddress(termOf(one.iri))}>
      {one.label}
    </a>
  ));
  const actions = (
    <>
      <Tabs
        label="Show as"
        tabs={[
          ["Facts", changed({ view: null }), !drawn],
          ["Graph", changed({ view: "graph" }), drawn],
        ]}
      />
      {!isBlank(term) && !session.value.read_only && !session.value.remote && (
        <Button icon={Pencil} href={address("/ontologies/edit", { iri })}>
          Edit
        </Button>
      )}
      <Menu
        icon={Download}
        label="RDF"
        items={Object.entries(FORMATS).map(([format, name]) => [name, () => saving.run(format)])}
      />
    </>
  );
  return (
    <>
      <Heading title={label} above={kinds.length > 0 && <div class="row kinds">{kinds}</div>} actions={actions}>
        <div class="identity">
          <code>{found.iri}</code>
          <CopyButton kind="quiet mini" label="Copy the IRI" text={found.iri} />
          {isWebAddress(found.iri) && (
            <Button
              kind="quiet mini"
              icon={ExternalLink}
              label="Open the IRI on the web"
              href={found.iri}
              target="_blank"
              rel="noopener noreferrer"
            />
          )}
        </div>
      </Heading>
      {definition && (
        <p class="definition" dir="auto">
          {definition}
        </p>
      )}
      <Problem error={saving.error} />
      {drawn ? (
        <Card flush>
          <Network around={term} />
        </Card>
      ) : (
        <div class="split">
          <div class="stack">
            {validation.error && <Notice tone="warning">It could not be validated: {validation.error.message}</Notice>}
            {violations.length > 0 && (
              <Card title="Validation" note={counted(violations.length, "result")}>
                {violations.slice(0, 10).map((one) => (
                  <Violation of={one} />
                ))}
              </Card>
            )}
            <Links title="Facts" term={term} links={side("out")} violations={violations} params={params} />
            <Links title="Linked from" term={term} links={side("in")} params={params} />
            {!found.links.length && (
              <Card>
                <Empty title="Nothing is said about it">It is used only as a property.</Empty>
              </Card>
            )}
          </div>
          <aside class="stack">
            <div class="row onward">
              {place.instances > 0 && (
                <Button icon={ListFilter} href={address("/browse", { class: iri })}>
                  {counted(place.instances, "instance")}
                </Button>
              )}
              {found.uses > 0 && (
                <Button
                  icon={SquareTerminal}
                  href={address("/query", {
                    query: `SELECT ?subject ?value\nWHERE {\n  ?subject ${term} ?value\n}\nLIMIT 1000`,
                  })}
                >
                  {counted(found.uses, "use")}
                </Button>
              )}
              <Button icon={Route} href={address("/paths", { from: iri })}>
                Paths
              </Button>
              <Button icon={Shapes} href={address("/themes", { of: iri })}>
                Theme
              </Button>
            </div>
            {place.lineages.length + place.total > 0 && (
              <Card title="Hierarchy">
                <Lineage place={place} label={label} iri={iri} />
              </Card>
            )}
            {!session.value.remote && <Related term={term} />}
          </aside>
        </div>
      )}
    </>
  );
}

export default function Resource({ params, hash }) {
  // A browser keeps the fragment of a dereferenced IRI to itself, and carries it over the redirect.
  const iri = (params.get("iri") ?? "") + hash;
  const state = useLoad(
    (signal) =>
      Promise.all([
        get("/api/describe", inLanguage({ iri, limit: PAGE }), signal),
        get("/api/hierarchy", inLanguage({ iri, limit: MOST_CHILDREN }), signal),
      ]),
    [iri],
  );
  if (state.error?.status === 404) {
    const search = (
      <Button href={address("/search", { words: localName(iri.replace(/>$/, "")) })}>Search for its name</Button>
    );
    return (
      <Empty icon={SearchX} title="This resource is not in the graph" actions={search}>
        <code>{iri}</code>
      </Empty>
    );
  }
  return (
    <Loaded of={state}>
      {([found, place]) => <Described key={found.iri} found={found} place={place} params={params} />}
    </Loaded>
  );
}
