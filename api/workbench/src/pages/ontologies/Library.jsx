// The ontology library, ranked under weights that the reader sets.
import { FileUp, Library as Shelf, SearchX, Trash2 } from "lucide";
import { useState } from "preact/hooks";
import { get, upload, write } from "../../core/api.js";
import { counted, number, percent } from "../../core/format.js";
import { useAction, useLoad, useSettled } from "../../core/hooks.js";
import { changed, setParams } from "../../core/router.js";
import { session } from "../../core/session.js";
import { Button, Card, Checkbox, Heading, Input, Score, Stat, Table } from "../../parts/basics.jsx";
import { Dialog } from "../../parts/Dialog.jsx";
import { FileButton, FileDrop } from "../../parts/FileDrop.jsx";
import { Empty, Loaded, Notice } from "../../parts/states.jsx";
import { Starter } from "./Starter.jsx";
import { Tree } from "./Tree.jsx";

const WEIGHTS = [
  ["The score", { authority: "Authority", history: "History" }],
  ["Authority", { linking_ontologies: "Linking ontologies", links: "Links" }],
  ["History", { years: "Years in use", revisions: "Revisions" }],
];
const NAMES = WEIGHTS.flatMap(([, group]) => Object.keys(group));
const tune = (values) => setParams(values, { replace: true });

const Weights = ({ weights, balanced }) => (
  <Card
    title="Weights"
    actions={
      <Button kind="quiet mini" onClick={() => tune(Object.fromEntries(NAMES.map((name) => [name, null])))}>
        Reset
      </Button>
    }
  >
    {WEIGHTS.map(([title, group]) => (
      <fieldset class="stack tight">
        <legend>{title}</legend>
        {Object.entries(group).map(([name, label]) => (
          <div>
            <div class="row small">
              {label}
              <span class="push muted number">{weights[name].toFixed(2)}</span>
            </div>
            <input
              type="range"
              aria-label={label}
              min="0"
              max="1"
              step="0.05"
              value={weights[name]}
              onInput={({ target }) => tune({ [name]: target.value })}
            />
          </div>
        ))}
      </fieldset>
    ))}
    <Checkbox checked={balanced} onValue={(on) => tune({ balanced: on || null })}>
      Scale each count first
    </Checkbox>
  </Card>
);

function Ontology({ of: one }) {
  const [removing, setRemoving] = useState(false);
  const ontology = `<${one.ontology}>`;
  async function level(parent, offset, limit, signal) {
    const { classes, total } = await get("/api/onto/tree", { ontology, parent, offset, limit }, signal);
    return { children: classes, total };
  }
  async function remove() {
    await write("/api/onto/remove", { ontologies: [ontology] });
    setParams({ ontology: null });
  }
  const actions = (
    <>
      <Button href={changed({ ontology: null })}>Back to the ranking</Button>
      <Button icon={Trash2} onClick={() => setRemoving(true)}>
        Remove
      </Button>
    </>
  );
  const linkers = Object.entries(one.linked_from).map(([name, links]) => `${name} (${number(links)})`);
  return (
    <>
      <Heading title={one.title ?? one.name} actions={actions}>
        <code>{one.ontology}</code>
      </Heading>
      <div class="stats">
        <Stat value={one.classes} label="classes" />
        <Stat value={one.properties} label="properties" />
        <Stat value={one.depth} label="levels deep" />
        <Stat value={percent(one.defined)} label="defined" />
        <Stat value={percent(one.with_synonyms)} label="with synonyms" />
      </div>
      <Card flush title="Classes">
        <Tree source={level} />
        <footer class="muted small">
          {linkers.length ? `Linked from ${linkers.join(", ")}` : "No other ontology in the library links to it."}
        </footer>
      </Card>
      {removing && (
        <Dialog
          title={`Remove ${one.name} from the library?`}
          confirm="Remove it"
          kind="danger"
          act={remove}
          onClose={() => setRemoving(false)}
        />
      )}
    </>
  );
}

const row = (one, at) => [
  <span class="muted">{at + 1}</span>,
  <>
    <a href={changed({ ontology: one.name })}>
      <strong>{one.name}</strong>
    </a>
    <div class="muted small cell">{one.title}</div>
  </>,
  <Score share={one.social / 100}>
    <strong>{number(one.social, 0)}</strong>
  </Score>,
  ...[one.authority, one.history, one.linking_ontologies, one.links, one.years, one.revisions].map((value) =>
    number(value, 0),
  ),
];

export default function Library({ params }) {
  const weights = Object.fromEntries(NAMES.map((name) => [name, Number(params.get(name) ?? 0.5) || 0]));
  const keywords = params.get("keywords") ?? "";
  const asked = useSettled({ ...weights, balanced: params.has("balanced"), keyword: keywords.split(/\s+/) }, 80);
  const held = useLoad((signal) => get("/api/onto/list", {}, signal));
  const ranking = useLoad(held.data?.length > 0 && ((signal) => get("/api/onto/quality", asked, signal)), [asked]);
  const adding = useAction((files) => upload("/api/onto/add?skip_bad=true", files));
  const chosen = ranking.data?.find(({ name }) => name === params.get("ontology"));
  if (chosen) return <Ontology key={chosen.name} of={chosen} />;
  const filter = (
    <div>
      <Input
        aria-label="Keywords"
        placeholder="Only those with these words"
        value={keywords}
        onValue={(text) => tune({ keywords: text })}
      />
    </div>
  );
  const add = held.data?.length > 0 && !session.value.read_only && (
    <FileButton icon={FileUp} multiple onFiles={adding.run}>
      Add ontologies
    </FileButton>
  );
  return (
    <>
      <Heading title="Library" actions={add}>
        Ontologies to reuse, ranked by how much others link to them and how long they have been kept up.
      </Heading>
      <Loaded of={adding} label="Adding">
        {({ ontologies, problems }) => (
          <Notice tone={problems.length ? "warning" : "good"}>
            Read {counted(ontologies.length, "ontology", "ontologies")}:{" "}
            {ontologies.map(({ name, status }) => `${name} (${status})`).join(", ")}.
            {problems.length > 0 && <pre>{problems.slice(0, 20).join("\n")}</pre>}
          </Notice>
        )}
      </Loaded>
      <Loaded of={held}>
        {(all) =>
          all.length ? (
            <div class="split aside-first library">
              <Weights weights={weights} balanced={params.has("balanced")} />
              <Card flush title="Ranking" note={counted(all.length, "ontology", "ontologies")} actions={filter}>
                <Loaded of={ranking} label="Ranking">
                  {(found) =>
                    found.length ? (
                      <Table
                        columns={[
                          "#",
                          "Ontology",
                          "#Score",
                          "#Authority",
                          "#History",
                          "#Linked by",
                          "#Links",
                          "#Years",
                          "#Revisions",
                        ]}
                        rows={found.map(row)}
                      />
                    ) : (
                      <Empty icon={SearchX} title="No ontology has all these words" />
                    )
                  }
                </Loaded>
                {ranking.data?.length > 0 && ranking.data.every(({ links, history }) => !links && history === null) && (
                  <footer class="muted small">
                    These have no links from other ontologies and no release dates, so they tie under any weights.
                  </footer>
                )}
              </Card>
            </div>
          ) : (
            <Starter>
              <FileDrop icon={Shelf} title="The library is empty" onFiles={adding.run} disabled={adding.loading}>
                Drop ontologies here, or run <code>kg onto add</code>. They are kept apart from your data until one of
                your graphs imports them.
              </FileDrop>
            </Starter>
          )
        }
      </Loaded>
    </>
  );
}
