// Editing one term. What the edit would infer and break is shown before it can be saved.
import { Pencil, Plus, Save } from "lucide";
import { useState } from "preact/hooks";
import { get, post, write } from "../../core/api.js";
import { capitalised } from "../../core/format.js";
import { useAction, useDraft, useLoad, useSettled } from "../../core/hooks.js";
import { address, go, setParams } from "../../core/router.js";
import { session } from "../../core/session.js";
import { asParameter, literalOf, RDFS, resourceAddress, shortenAll, termOf } from "../../core/terms.js";
import { Badge, Button, Card, Field, Form, Heading, Input, Select } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded, Notice, Problem } from "../../parts/states.jsx";
import { Triple } from "../../parts/Term.jsx";
import { Editor } from "../query/Editor.jsx";

const ASPECTS = [
  [`<${RDFS}label>`, "Label"],
  ["<http://www.w3.org/2004/02/skos/core#altLabel>", "Synonym"],
  ["<http://www.w3.org/2004/02/skos/core#definition>", "Definition"],
  [`<${RDFS}subClassOf>`, "Subclass of"],
  ["<http://www.w3.org/2002/07/owl#disjointWith>", "Disjoint with"],
  ["a", "Instance of"],
];
const TEXTUAL = ASPECTS.slice(0, 3).map(([property]) => property);
const inMyLanguage = (text) => literalOf(text, session.value.language.split("-")[0]);

/** Adds a line of Turtle for those who would rather not write it. */
function Adder({ term, onAdd }) {
  const [property, setProperty] = useState(ASPECTS[0][0]);
  const [text, setText] = useState("");
  const add = (value) => (onAdd(`${shortenAll(`${term} ${property}`)} ${value} .`), setText(""));
  return (
    <Form class="row" onSubmit={() => text.trim() && add(inMyLanguage(text.trim()))}>
      <Select aria-label="What to add" value={property} options={ASPECTS} onValue={setProperty} />
      <div class="grow">
        {TEXTUAL.includes(property) ? (
          <Input aria-label="Value" value={text} onValue={setText} />
        ) : (
          <Picker
            clears
            label="Value"
            placeholder="Find a class"
            onPick={(picked) => add(/^https?:/.test(picked) ? `<${picked}>` : shortenAll(picked))}
          />
        )}
      </div>
      {TEXTUAL.includes(property) && (
        <Button type="submit" icon={Plus}>
          Add
        </Button>
      )}
    </Form>
  );
}

const Line = ({ good, children }) => (
  <li class={`change ${good ? "good" : "bad"}`}>
    <b>{good ? "+" : "−"}</b>
    <span class="grow literal">{children}</span>
  </li>
);

function Impact({ of: { ok, summary, edit, inferences, problems } }) {
  return (
    <>
      <Notice tone={ok ? "good" : "bad"}>{capitalised(summary)}</Notice>
      {problems.length > 0 && (
        <Card flush title="Validation and logic">
          <ul class="list">
            {problems.map(({ change, cause, name, message, because }) => (
              <li class="literal">
                <Badge tone={change === "new" ? "bad" : "good"}>
                  {change} {cause === "shape" ? "violation" : cause}
                </Badge>{" "}
                <strong>{name}: </strong>
                {message}
                {because.length > 0 && (
                  <ul class="nested muted small">
                    {because.map((text) => (
                      <li>{text}</li>
                    ))}
                  </ul>
                )}
              </li>
            ))}
          </ul>
        </Card>
      )}
      {edit.length > 0 && (
        <Card flush title="The edit">
          <ul class="list">
            {edit.map(({ text }) => (
              <li class="literal">{text}</li>
            ))}
          </ul>
        </Card>
      )}
      {inferences.length > 0 && (
        <Card flush title="Inferences">
          <ul>
            {inferences.map(({ change, triple }) => (
              <Line good={change === "gained"}>
                <Triple of={triple} />
              </Line>
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}

function Workspace({ term, start, revision, isNew }) {
  const [turtle, setTurtle] = useDraft(start);
  const [message, setMessage] = useState("");
  const settled = useSettled(turtle, 500);
  const edit = isNew ? { add: settled } : { term, turtle: settled };
  const touched = isNew || settled !== start;
  const impact = useLoad(touched && ((signal) => post("/api/onto/impact", { ...edit, limit: 40 }, signal)), [edit]);
  const seen = settled === turtle && !impact.loading && impact.data;
  const saving = useAction(async () => {
    await write("/api/onto/edit", { ...edit, revision, message: message.trim() || null });
    go(resourceAddress(term));
  });
  return (
    <div class="split editing">
      <div class="stack">
        <Card flush title="Statements" note="Turtle; the store's prefixes are known">
          <Editor
            syntax="Turtle"
            value={turtle}
            onValue={setTurtle}
            fault={impact.error?.details?.line ? impact.error.details : null}
          />
          <footer>
            <Adder term={term} onAdd={(line) => setTurtle(`${turtle.trimEnd()}\n${line}\n`)} />
          </footer>
        </Card>
        <Form class="row" onSubmit={saving.run}>
          <div class="grow">
            <Input
              aria-label="Message"
              placeholder="Why? This goes into the history"
              value={message}
              onValue={setMessage}
            />
          </div>
          <Button
            type="submit"
            kind={seen && !seen.ok ? "danger" : "primary"}
            icon={Save}
            disabled={!seen?.edit?.length || saving.loading}
          >
            {seen && !seen.ok ? "Save anyway" : "Save"}
          </Button>
        </Form>
        <Problem error={saving.error} />
      </div>
      <div class="stack">
        {!touched && (
          <Card>
            <Empty icon={Pencil} title="Change something">
              What it would infer, and any shape or axiom that it would break, appears here before you save.
            </Empty>
          </Card>
        )}
        <Loaded of={impact} label="Working out the impact">
          {(found) => <Impact of={found} />}
        </Loaded>
      </div>
    </div>
  );
}

function NewClass({ under, params }) {
  const parent = useLoad((signal) => get("/api/onto/term", { iri: under }, signal), [under]);
  const [label, setLabel] = useState("");
  const [chosen, setChosen] = useState("");
  const name = params.get("label");
  function drawn({ iri, label: above }) {
    const local = (name ?? label).replace(/(?:^|[^\p{L}\d]+)(.|$)/gu, (_, letter) => letter.toUpperCase());
    const term = params.get("as") ? `<${params.get("as")}>` : `<${iri.replace(/[^#/:]*$/, "")}${local}>`;
    return (
      <>
        <Heading title={`A new class under ${above}`} />
        {name ? (
          <Workspace
            isNew
            term={term}
            start={`${shortenAll(`${term} a owl:Class ;\n    rdfs:subClassOf <${iri}> ;`)}\n    rdfs:label ${inMyLanguage(name)} .\n`}
          />
        ) : (
          <Card>
            <Form class="stack" onSubmit={() => setParams({ label: label.trim(), as: chosen.trim() })}>
              <Field label="Its name">
                <Input required autofocus value={label} onValue={setLabel} />
              </Field>
              <Field label="Its IRI" hint="Leave it empty for the one shown.">
                <Input value={chosen} onValue={setChosen} placeholder={term.slice(1, -1)} />
              </Field>
              <div>
                <Button type="submit" kind="primary">
                  Continue
                </Button>
              </div>
            </Form>
          </Card>
        )}
      </>
    );
  }
  return <Loaded of={parent}>{drawn}</Loaded>;
}

export default function Edit({ params }) {
  const [iri, under] = [params.get("iri"), params.get("under")];
  const state = useLoad(iri && ((signal) => get("/api/onto/term", { iri }, signal)), [iri]);
  if (under) return <NewClass under={under} params={params} />;
  if (!iri)
    return (
      <>
        <Heading title="Edit a term" />
        <Picker
          kind="large"
          icon={Pencil}
          label="Term"
          placeholder="Find a term"
          onPick={(term) => go(address("/ontologies/edit", { iri: asParameter(term) }))}
        />
      </>
    );
  return (
    <Loaded of={state}>
      {(found) => (
        <>
          <Heading
            title={`Edit ${found.label}`}
            actions={<Button href={resourceAddress(termOf(found.iri))}>Back to its page</Button>}
          >
            <code>{found.iri}</code>
          </Heading>
          <Workspace term={termOf(found.iri)} start={found.turtle} revision={found.revision} />
        </>
      )}
    </Loaded>
  );
}
