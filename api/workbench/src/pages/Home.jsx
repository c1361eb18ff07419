// What the store holds, and ways into it.
import {
  CloudSun,
  ListChecks,
  ListFilter,
  Search,
  Shapes,
  ShieldCheck,
  Sparkles,
  SquareTerminal,
  Stethoscope,
} from "lucide";
import { useState } from "preact/hooks";
import { get, inLanguage, write } from "../core/api.js";
import { compact, counted } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { address } from "../core/router.js";
import { asParameter, resourceAddress, termOf } from "../core/terms.js";
import { Diagram } from "../drawings/Diagram.jsx";
import { Button, Card, Heading, Icon, Meter, Stat } from "../parts/basics.jsx";
import { SearchBox } from "../parts/Shell.jsx";
import { Empty, Loaded } from "../parts/states.jsx";
import { graphName } from "../parts/Term.jsx";
import { Importer, LoadOutcome } from "./Import.jsx";

const DOMAINS = ["ultrasound", "weather", "messaging"];
const [MOST_BOXES, MOST_ARROWS] = [13, 16];

/** Classes that describe the schema, which say little of what a store is about. */
const isSchema = ({ iri }) =>
  /^http:\/\/www\.w3\.org\/(2002\/07\/owl|2000\/01\/rdf-schema|1999\/02\/22-rdf-syntax-ns|ns\/shacl)#/.test(iri);
const orAll = (some, all) => (some.length ? some : all);
const browsing = ({ iri }) => address("/browse", { class: asParameter(termOf(iri)) });

function ClassDiagram({ profile }) {
  const between = profile.links.filter(({ source, target }) => source.iri !== target.iri);
  const links = orAll(
    between.filter(({ source, target }) => !isSchema(source) && !isSchema(target)),
    profile.links,
  );
  const [boxes, arrows] = [new Map(), new Map()];
  for (const link of links) {
    const pair = `${link.source.iri} ${link.target.iri}`;
    const fresh = [link.source, link.target].filter(({ iri }) => !boxes.has(iri));
    if (arrows.has(pair) || arrows.size === MOST_ARROWS || boxes.size + fresh.length > MOST_BOXES) continue;
    for (const end of fresh) boxes.set(end.iri, end);
    arrows.set(pair, link);
  }
  if (!boxes.size)
    return (
      <Empty icon={Shapes} title="No links between classes">
        The diagram appears once resources that have a class link to one another.
      </Empty>
    );
  const sizes = new Map(profile.classes.map(({ iri, count }) => [iri, count]));
  const space = (iri) => iri.replace(/[^#/]*$/, "");
  const spaces = [...new Set([...boxes.keys()].map(space))];
  const nodes = [...boxes.values()].map((one) => ({
    id: one.iri,
    label: one.label,
    note: compact(sizes.get(one.iri) ?? 0),
    href: browsing(one),
    hue: spaces.indexOf(space(one.iri)),
  }));
  const edges = [...arrows.values()].map(({ source, property, target, count }) => ({
    source: source.iri,
    target: target.iri,
    label: property.label,
    title: `${property.label}: ${counted(count, "link")}`,
    weight: 1 + 2 * Math.sqrt(count / links[0].count),
  }));
  return <Diagram nodes={nodes} edges={edges} label="Links between classes" direction="LR" />;
}

function Ranking({ title, rows }) {
  return (
    <Card title={title}>
      <ul class="ranking">
        {rows.slice(0, 8).map(([name, href, count]) => (
          <li>
            <a href={href} title={name}>
              {name}
            </a>
            <Meter share={count / rows[0][2]} />
            <span class="number">{compact(count)}</span>
          </li>
        ))}
      </ul>
      {!rows.length && <p class="muted">None.</p>}
    </Card>
  );
}

/** Those for a shipped domain come first where its graph is installed; the rest suit any data. */
function Examples({ classes, graphs }) {
  const has = (domain) => `https://w3id.org/ontoloom/${domain}` in graphs;
  const [largest] = classes;
  const examples = [
    has("messaging/samples") && [
      Search,
      "Search for “Wren Tomas”",
      "Keywords, answered with small graphs",
      "/search?words=Wren+Tomas",
    ],
    has("ultrasound/samples") && [
      SquareTerminal,
      "Find the reports with a cyst",
      "A named query, with a form",
      "/query?name=ultrasound/findings-of-kind&$kind=us:Cyst",
    ],
    has("ultrasound") && [
      Stethoscope,
      "Read an ultrasound report",
      "What it finds, denies or doubts",
      "/text/ultrasound",
    ],
    has("weather") && [CloudSun, "Verify a forecast", "Its words as numbers, then scored", "/text/weather"],
    has("messaging") && [
      ListChecks,
      "Complete a requirement",
      "What it leaves unsaid, with suggestions",
      "/text/requirements",
    ],
    [Shapes, "See the map of themes", "The parts that the graph falls into", "/themes"],
    largest && [
      ListFilter,
      `Browse ${largest.label}`,
      `${counted(largest.count, "instance")}, narrowed by facets`,
      browsing(largest),
    ],
    [SquareTerminal, "Write a query", "SPARQL, completed from this data", "/query"],
    [ShieldCheck, "Check the quality", "Validate against shapes, or draft some", "/quality"],
    [Sparkles, "Link a text", "Find this graph's resources in any prose", "/text"],
    [Search, "Connect two resources", "The most telling paths between them", "/paths"],
  ];
  return (
    <nav class="examples" aria-label="Examples">
      {examples
        .filter(Boolean)
        .slice(0, 6)
        .map(([icon, name, note, href], at) => (
          <a href={href} style={{ "--tone": `var(--hue-${at})` }}>
            <Icon of={icon} />
            <span class="clip">
              <strong>{name}</strong>
              <small>{note}</small>
            </span>
          </a>
        ))}
    </nav>
  );
}

function Welcome({ onLoaded }) {
  const demo = useAction(() => write("/api/install", { domains: DOMAINS, samples: true }));
  return (
    <>
      <Heading title="Welcome to Ontoloom">
        This store is empty. Give it your own files, or look around the demo first.
      </Heading>
      <div class="split halves">
        <Importer onLoaded={onLoaded} />
        <Card>
          <Empty
            icon={Sparkles}
            title="Try the demo"
            actions={
              <Button kind="primary" disabled={demo.loading} onClick={demo.run}>
                Install the demo
              </Button>
            }
          >
            Three ontologies with their shapes and invented samples: ultrasound reports, weather forecasts and
            messaging. One revert takes it out again.
          </Empty>
          <Loaded of={demo} label="Installing">
            {() => null}
          </Loaded>
        </Card>
      </div>
    </>
  );
}

function Overview({ profile, graphs, loaded }) {
  const classes = orAll(
    profile.classes.filter((one) => !isSchema(one)),
    profile.classes,
  );
  const inGraph = (iri) =>
    address("/query", { query: iri ? `SELECT * WHERE {\n  GRAPH <${iri}> { ?s ?p ?o }\n}\nLIMIT 100` : undefined });
  return (
    <>
      <Heading title="Your knowledge graph" />
      {loaded && <LoadOutcome {...loaded} />}
      <SearchBox kind="large" label="Search the graph" placeholder="Type a name, or a few keywords" />
      <div class="stats">
        <Stat value={profile.triples} label="triples" />
        <Stat value={profile.subjects} label="resources" />
        <Stat value={profile.classes.length} label="classes in use" />
        <Stat value={profile.properties.length} label="properties in use" />
      </div>
      <Examples classes={classes} graphs={graphs} />
      <Card flush title="How the classes link" note="The commonest links. Choose a class to see its instances.">
        <ClassDiagram profile={profile} />
      </Card>
      <div class="columns">
        <Ranking title="Classes" rows={classes.map((one) => [one.label, browsing(one), one.count])} />
        <Ranking
          title="Properties"
          rows={profile.properties.map((one) => [one.label, resourceAddress(termOf(one.iri)), one.count])}
        />
        <Ranking
          title="Graphs"
          rows={Object.entries(graphs).map(([iri, count]) => [
            graphName(iri).replace("w3id.org/ontoloom/", ""),
            inGraph(iri),
            count,
          ])}
        />
      </div>
    </>
  );
}

export default function Home() {
  const [loaded, setLoaded] = useState(null);
  const store = useLoad((signal) =>
    Promise.all([get("/api/profile", inLanguage(), signal), get("/api/graphs", {}, signal)]),
  );
  return (
    <Loaded of={store} label="Looking at the store">
      {([profile, graphs]) =>
        profile.triples ? (
          <Overview profile={profile} graphs={graphs} loaded={loaded} />
        ) : (
          <Welcome onLoaded={setLoaded} />
        )
      }
    </Loaded>
  );
}
