// From a list of terms to a module of reused classes, with a decision for each doubtful term.
import { Download, Library, WandSparkles } from "lucide";
import { get, post, saveFile } from "../../core/api.js";
import { counted, number, percent } from "../../core/format.js";
import { useAction, useLoad } from "../../core/hooks.js";
import { changed } from "../../core/router.js";
import { shorten } from "../../core/terms.js";
import { Badge, Button, Card, Heading, Input, Score, Select, Stat, Table, Tabs } from "../../parts/basics.jsx";
import { Empty, Loaded, Notice, Problem } from "../../parts/states.jsx";
import { TextCard, useText } from "../text/shared.jsx";
import { Starter } from "./Starter.jsx";

const EXAMPLE = "liver\ngallbladder\nkidney cyst\ninflammation\nfever\nincreased size\nhiccup";
const TONES = {
  matched: "good",
  decided: "accent",
  ambiguous: "warning",
  loose: "warning",
  partial: "warning",
  unmatched: "bad",
};
const isDoubtful = ({ status }) => !["matched", "decided"].includes(status);

function Decision({ of: { term, concepts, candidates, status }, decision = {}, onDecide }) {
  const options = [
    ["", status === "matched" ? "Keep" : "Undecided"],
    ...(concepts.length && status !== "matched" && !decision.choice
      ? [["accept", "Accept it"]]
      : decision.choice === "accept"
        ? [["accept", "Accepted"]]
        : []),
    ...candidates.map(({ iri, label, source }) => [iri, `${label} (${source}, ${shorten(iri)})`]),
    ["new", "Make a new class"],
    ["skip", "Leave it out"],
  ];
  return (
    <div class="stack tight decision">
      <Select
        aria-label={`Decision for ${term}`}
        value={decision.choice ?? ""}
        options={options}
        onValue={(choice) => onDecide({ term, choice })}
      />
      {decision.choice === "new" && (
        <Input
          aria-label={`Parent of ${term}`}
          placeholder="Its parent's IRI, if any"
          defaultValue={decision.parent}
          onValue={() => {}}
          onChange={({ target }) => onDecide({ ...decision, parent: target.value.trim() })}
        />
      )}
    </div>
  );
}

function Review({ found: { module, coverage, terms }, decisions, onDecide, params }) {
  const only = params.has("doubtful");
  const doubtful = terms.filter(isDoubtful).length;
  const row = (one) => [
    <strong>{one.term}</strong>,
    <Badge tone={TONES[one.status]}>{one.status === "decided" ? one.match : one.status}</Badge>,
    one.concepts.map(({ iri, label, source, definition }) => (
      <div>
        {label}{" "}
        <span class="tag">
          {source} · {shorten(iri)}
        </span>
        <div class="muted small cell">{definition}</div>
      </div>
    )),
    <Decision of={one} decision={decisions[one.term]} onDecide={onDecide} />,
  ];
  const actions = (
    <>
      <Tabs
        label="Terms to show"
        tabs={[
          ["All", changed({ doubtful: null }), !only],
          ["To review", changed({ doubtful: true }), only],
        ]}
      />
      <Button kind="primary" icon={Download} onClick={() => saveFile("module.ttl", new Blob([module.text]))}>
        The module
      </Button>
    </>
  );
  return (
    <>
      <div class="stats">
        <Stat value={percent(coverage.share)} label={`of ${counted(terms.length, "term")} covered`} />
        <Stat value={doubtful} label="to review" tone={doubtful ? "warning" : "good"} />
        <Stat value={module.classes} label="classes in the module" />
        <Stat value={module.triples} label="triples" />
      </div>
      {module.unlicensed.length > 0 && (
        <Notice tone="warning">These state no licence: {module.unlicensed.join(", ")}.</Notice>
      )}
      <Card flush title="Review" actions={actions}>
        <Table
          columns={["Term", "Match", "Class", "Decision"]}
          rows={terms.filter((one) => !only || isDoubtful(one)).map(row)}
        />
      </Card>
    </>
  );
}

function Workshop({ params }) {
  const [text, setText, settled] = useText("terms", EXAMPLE);
  const [kept, keep] = useText("decisions", "{}");
  const decisions = JSON.parse(kept);
  const terms = [
    ...new Set(
      settled
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean),
    ),
  ];
  const made = Object.values(decisions).filter(({ term, choice }) => choice && terms.includes(term));
  const sources = useLoad(terms.length > 0 && ((signal) => post("/api/onto/recommend", { terms, limit: 6 }, signal)), [
    terms,
  ]);
  const review = useLoad(
    terms.length > 0 && ((signal) => post("/api/onto/reuse", { terms, decisions: made }, signal)),
    [terms, made],
  );
  const mining = useAction(async () =>
    setText((await post("/api/onto/terms", { documents: [{ text }], limit: 60 })).map(({ term }) => term).join("\n")),
  );
  const row = (one) => [
    <strong>{one.name}</strong>,
    <Score share={one.score}>{one.score.toFixed(2)}</Score>,
    number(one.terms),
    percent(one.coverage),
  ];
  return (
    <>
      <div class="split halves even">
        <TextCard title="Terms" text={text} onValue={setText} example={EXAMPLE} rows={7}>
          <div class="row">
            <span class="muted small grow">One a line. Or paste prose, and</span>
            <Button icon={WandSparkles} disabled={mining.loading} onClick={mining.run}>
              Find its terms
            </Button>
          </div>
          <Problem error={mining.error} />
        </TextCard>
        <Card flush title="Recommended sources">
          <Loaded of={sources} label="Comparing">
            {(found) =>
              found.length ? (
                <Table columns={["Ontology", "#Score", "#Terms", "#Coverage"]} rows={found.map(row)} />
              ) : (
                <Empty title="No ontology has these terms" />
              )
            }
          </Loaded>
        </Card>
      </div>
      {review.error && made.length > 0 && (
        <Button onClick={() => keep(JSON.stringify({ ...decisions, [made.at(-1).term]: undefined }))}>
          Undo the last decision
        </Button>
      )}
      <Loaded of={review} label="Mapping the terms">
        {(found) => (
          <Review
            found={found}
            decisions={decisions}
            params={params}
            onDecide={(one) =>
              keep(
                JSON.stringify({
                  ...Object.fromEntries(Object.entries(decisions).filter(([term]) => term !== one.term)),
                  [one.term]: one,
                }),
              )
            }
          />
        )}
      </Loaded>
    </>
  );
}

export default function Reuse({ params }) {
  const held = useLoad((signal) => get("/api/onto/list", {}, signal));
  return (
    <>
      <Heading title="Reuse">
        Map your domain's terms to the library's classes, review the doubtful ones, and take away a module.
      </Heading>
      <Loaded of={held}>
        {(all) =>
          all.length ? (
            <Workshop params={params} />
          ) : (
            <Starter>
              <Card>
                <Empty
                  icon={Library}
                  title="There is nothing to reuse yet"
                  actions={<Button href="/ontologies">Add your own</Button>}
                >
                  Terms are looked up in the library's ontologies, and the library is empty.
                </Empty>
              </Card>
            </Starter>
          )
        }
      </Loaded>
    </>
  );
}
