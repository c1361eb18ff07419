// An answer as a table, a chart or a graph.
import { Check, Download, SearchX, X } from "lucide";
import { useMemo } from "preact/hooks";
import { download } from "../../core/api.js";
import { counted, number } from "../../core/format.js";
import { useAction } from "../../core/hooks.js";
import { changed, setParams, wholeNumber } from "../../core/router.js";
import { isResource, literalOf, numberOf } from "../../core/terms.js";
import { Network } from "../../drawings/Network.jsx";
import { Card, Menu, Pager, Table, Tabs } from "../../parts/basics.jsx";
import { Empty, Problem, Working } from "../../parts/states.jsx";
import { Term } from "../../parts/Term.jsx";
import { MOST_ROWS } from "./answers.js";
import { Chart } from "./Chart.jsx";

const [PAGE, MOST_DRAWN] = [50, 150];
const TABLE_FORMATS = { csv: "CSV", tsv: "TSV", json: "JSON", xml: "XML" };
const GRAPH_FORMATS = { ttl: "Turtle", nt: "N-Triples", jsonld: "JSON-LD", rdf: "RDF/XML" };

function Rows({ columns, rows, params }) {
  const offset = wholeNumber(params, "offset");
  const page = rows.slice(offset, offset + PAGE);
  const numeric = (at) => page.some((row) => row[at]) && page.every((row) => !row[at] || numberOf(row[at]) !== null);
  return (
    <>
      <Table
        columns={columns.map((name, at) => (numeric(at) ? `#${name}` : name))}
        rows={page.map((row) => row.map((term) => <Term term={term} />))}
      />
      <Pager offset={offset} size={PAGE} total={rows.length} onMove={(to) => setParams({ offset: to || null })} />
    </>
  );
}

/** Three columns that look like triples are drawn as such. Otherwise a row's first resource links to its other values. */
function triplesOf({ kind, columns, rows }) {
  if (kind !== "select" || /^(s p o|subject (predicate|property) object)$/.test(columns.join(" ")))
    return rows.filter((row) => row.every(Boolean));
  return rows.flatMap((row) => {
    const centre = row.findIndex((term) => term && isResource(term));
    return centre < 0
      ? []
      : row.flatMap((term, at) => (term && at !== centre ? [[row[centre], literalOf(columns[at]), term]] : []));
  });
}

function Drawn({ found }) {
  const [triples, all] = useMemo(
    () => ((every) => [every.slice(0, MOST_DRAWN), every.length])(triplesOf(found)),
    [found],
  );
  if (!all) return <Empty title="Nothing to draw">A graph needs rows that hold a resource and another value.</Empty>;
  return (
    <>
      <Network triples={triples} />
      {all > MOST_DRAWN && (
        <footer class="muted small">
          The first {MOST_DRAWN} of {number(all)} links are drawn.
        </footer>
      )}
    </>
  );
}

export function Results({ found, params }) {
  const saving = useAction((format) =>
    download(`results.${format}`, "/api/query", { body: { ...found.asked, format } }),
  );
  const { kind, rows, more, seconds, truth } = found;
  if (kind === "ask")
    return (
      <Card>
        <Empty tone={truth ? "good" : "bad"} icon={truth ? Check : X} title={truth ? "Yes" : "No"} />
      </Card>
    );
  const view = params.get("view") ?? "table";
  const formats = Object.entries(kind === "select" ? TABLE_FORMATS : GRAPH_FORMATS);
  const size = more
    ? `The first ${number(MOST_ROWS)} rows; the download has all`
    : counted(rows.length, kind === "select" ? "row" : "triple");
  const actions = (
    <>
      <Tabs
        label="Show as"
        tabs={["Table", "Chart", "Graph"].map((name) => [
          name,
          changed({ view: name.toLowerCase() }),
          view === name.toLowerCase(),
        ])}
      />
      <Menu
        icon={Download}
        label="Download"
        items={formats.map(([format, name]) => [name, () => saving.run(format)])}
      />
    </>
  );
  const Shown = { chart: Chart, graph: Drawn }[view] ?? Rows;
  return (
    <Card
      flush
      title="Results"
      note={`${size} · ${seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${number(seconds, 1)} s`}`}
      actions={actions}
    >
      <Problem error={saving.error} />
      {saving.loading && <Working label="Writing the file" />}
      {rows.length ? (
        <Shown {...found} found={found} params={params} />
      ) : (
        <Empty icon={SearchX} title="Nothing matches this query" />
      )}
    </Card>
  );
}
