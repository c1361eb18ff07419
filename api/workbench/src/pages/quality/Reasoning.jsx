// How the store reasons, and what contradicts what.
import { CircleCheck } from "lucide";
import { get, write } from "../../core/api.js";
import { capitalised, counted, number } from "../../core/format.js";
import { useAction, useLoad } from "../../core/hooks.js";
import { address } from "../../core/router.js";
import { session } from "../../core/session.js";
import { INFERRED, termOf } from "../../core/terms.js";
import { Badge, Card, Heading, joined, Select } from "../../parts/basics.jsx";
import { Empty, Loaded, Notice, Problem, Working } from "../../parts/states.jsx";
import { graphName, Term, Triple } from "../../parts/Term.jsx";

const PROFILES = [
  ["off", "Off"],
  ["rdfs", "RDFS"],
  ["owl-rl", "OWL 2 RL"],
  ["rules", "Only my own rules"],
];
const INFERENCES = address("/query", {
  query: `SELECT ?s ?p ?o\nWHERE {\n  GRAPH <${INFERRED}> { ?s ?p ?o }\n}\nLIMIT 1000`,
});
const asTerm = (name) => (/^[<"]/.test(name) ? name : termOf(name));
const links = (names) => joined(names.slice(0, 12).map((name) => <Term term={asTerm(name)} />));

function Finding({ of: { kind, rule, message, subjects, consequences, axioms } }) {
  return (
    <Card
      flush
      title={links(subjects)}
      actions={
        <Badge tone={kind === "inconsistency" ? "bad" : "warning"} title={rule}>
          {kind}
        </Badge>
      }
    >
      <div class="stack tight padded">
        <p class="literal">{capitalised(message.replace(/(?<=') \(<[^<>\s]+>\)/g, ""))}</p>
        <h3>It follows from these statements together</h3>
        <ul class="nested">
          {axioms.map(({ triple, text, graphs }) => (
            <li>
              {triple[0].startsWith("_:") ? text : <Triple of={triple} />}{" "}
              <span class="tag">in {graphs.map(graphName).join(", ")}</span>
            </li>
          ))}
        </ul>
        {consequences.length > 0 && (
          <p class="muted small">
            It also affects {links(consequences)}
            {consequences.length > 12 && ` and ${number(consequences.length - 12)} more`}.
          </p>
        )}
      </div>
    </Card>
  );
}

function Profile() {
  const status = useLoad((signal) => get("/api/reason", {}, signal));
  const choosing = useAction((profile) => write("/api/reason", { profile }));
  const select = status.data && (
    <Select
      aria-label="Reasoning profile"
      value={status.data.profile}
      options={PROFILES}
      disabled={choosing.loading || session.value.read_only}
      onValue={choosing.run}
    />
  );
  return (
    <Card title="Inferences" actions={select}>
      <Loaded of={status}>
        {({ profile, inferred, rules }) => (
          <p class="muted">
            {profile === "off" ? (
              `Reasoning is off. ${session.value.read_only ? "Load the files into a store and turn" : "Turn"} it on, and queries, search and pages also see what follows from the data, each with its proof.`
            ) : (
              <>
                The profile{rules > 0 && `, with ${counted(rules, "rule")} of your own,`} gives{" "}
                <a href={INFERENCES}>{counted(inferred, "inferred triple")}</a>, kept up to date with every write.
              </>
            )}
          </p>
        )}
      </Loaded>
      {choosing.loading && <Working label="Reasoning" />}
      <Problem error={choosing.error} />
    </Card>
  );
}

export default function Reasoning() {
  const check = useLoad((signal) => get("/api/check", {}, signal));
  return (
    <>
      <Heading title="Reasoning">What follows from the data, and whether any of it is contradictory.</Heading>
      <Profile />
      <Loaded of={check} label="Looking for contradictions">
        {({ verdict, count, findings, unused, missing_imports }) => (
          <>
            {count ? (
              <Notice tone="bad">
                <strong>{capitalised(verdict)}:</strong> {counted(count, "problem")}.
                {count > findings.length && ` The first ${findings.length} are shown.`}
              </Notice>
            ) : (
              <Card>
                <Empty tone="good" icon={CircleCheck} title="No contradiction found">
                  Checked by OWL 2 RL and EL: no inconsistency, and no class that can have no instance.
                </Empty>
              </Card>
            )}
            {findings.map((finding) => (
              <Finding of={finding} />
            ))}
            {missing_imports.length > 0 && (
              <Notice tone="warning">Imported, but not in the store: {missing_imports.join(", ")}</Notice>
            )}
            {Object.keys(unused).length > 0 && (
              <p class="muted small">
                Not used by this check:{" "}
                {Object.entries(unused)
                  .map(([name, uses]) => `${name} (${number(uses)})`)
                  .join(", ")}
                . <code>kg check --dl</code> uses them all.
              </p>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
