// Files in, and the store out.
import { Download, FileUp } from "lucide";
import { useState } from "preact/hooks";
import { download, get, upload } from "../core/api.js";
import { counted, number, percent } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { address } from "../core/router.js";
import { session } from "../core/session.js";
import { Button, Card, Checkbox, Field, Heading, Input, Select, Table } from "../parts/basics.jsx";
import { FileDrop } from "../parts/FileDrop.jsx";
import { Loaded, Notice, Problem, ReadOnly, Working } from "../parts/states.jsx";
import { graphName } from "../parts/Term.jsx";

const FORMATS = [
  ["trig", "TriG"],
  ["nq", "N-Quads"],
  ["jsonld", "JSON-LD"],
  ["ttl", "Turtle"],
  ["nt", "N-Triples"],
  ["rdf", "RDF/XML"],
];

export const LoadOutcome = ({ added, revision, problems }) => (
  <Notice tone={problems.length ? "warning" : "good"}>
    {added ? (
      <>
        Added {counted(added, "triple")} as <a href={address("/history", { revision })}>revision {revision}</a>.
      </>
    ) : (
      "The store already held all of that."
    )}
    {problems.length > 0 && <pre>{problems.slice(0, 50).join("\n")}</pre>}
  </Notice>
);

export function Importer({ onLoaded }) {
  const [graph, setGraph] = useState("");
  const [skip, setSkip] = useState(false);
  const [sent, setSent] = useState(0);
  const loading = useAction((files) =>
    upload(address("/api/load", { graph: graph.trim(), skip_bad: skip }), files, setSent).then(
      (outcome) => (onLoaded?.(outcome), outcome),
    ),
  );
  if (session.value.read_only) return <ReadOnly />;
  return (
    <Card>
      <FileDrop icon={FileUp} title="Load your files" disabled={loading.loading} onFiles={loading.run}>
        Drop them here: Turtle, N-Triples, TriG, N-Quads, RDF/XML, JSON-LD, OWL or OBO, compressed or not.
      </FileDrop>
      <Field label="Into the graph" hint="Leave it empty for the unnamed graph.">
        <Input value={graph} onValue={setGraph} placeholder="https://example.org/graph" />
      </Field>
      <Checkbox checked={skip} onValue={setSkip}>
        Skip and list faulty statements
      </Checkbox>
      {loading.loading && sent < 1 && <progress value={sent} aria-label="Sent" />}
      <Loaded of={loading} label={sent < 1 ? `Sending, ${percent(sent)}` : "Reading the files"}>
        {LoadOutcome}
      </Loaded>
    </Card>
  );
}

function Exporter() {
  const [format, setFormat] = useState("trig");
  const graphs = useLoad((signal) => get("/api/graphs", {}, signal));
  const saving = useAction((graph) => download(`export.${format}`, address("/api/export", { format, graph })));
  const actions = (
    <>
      <Select aria-label="Format" value={format} options={FORMATS} onValue={setFormat} />
      <Button icon={Download} onClick={() => saving.run()}>
        Everything
      </Button>
    </>
  );
  const row = ([iri, count]) => [
    <span class="term">{graphName(iri)}</span>,
    number(count),
    iri && (
      <Button kind="quiet mini" icon={Download} label={`Download ${iri}`} onClick={() => saving.run(`<${iri}>`)} />
    ),
  ];
  return (
    <Card flush title="Export" actions={actions}>
      <Problem error={saving.error} />
      {saving.loading && <Working label="Writing the file" />}
      <Loaded of={graphs}>
        {(sizes) => <Table columns={["Graph", "#Triples", "#"]} rows={Object.entries(sizes).slice(0, 200).map(row)} />}
      </Loaded>
    </Card>
  );
}

export default () => (
  <>
    <Heading title="Import and export">
      A load is one revision: it happens whole or not at all, and can be reverted.
    </Heading>
    <div class="split halves">
      <Importer />
      <Exporter />
    </div>
  </>
);
