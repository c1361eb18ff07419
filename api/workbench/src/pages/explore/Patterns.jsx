// Patterns: properties that stand for paths, declared from a form.
import { Plus, Trash2, Waypoints } from "lucide";
import { useState } from "preact/hooks";
import { get, write } from "../../core/api.js";
import { useAction, useLoad } from "../../core/hooks.js";
import { address } from "../../core/router.js";
import { session } from "../../core/session.js";
import { shorten, shortenAll } from "../../core/terms.js";
import { Button, Card, Checkbox, Field, Form, Heading, Input, Select, Table } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded, Problem, ReadOnly } from "../../parts/states.jsx";
import { useVocabulary } from "./Preferences.jsx";

const KINDS = [
  ["property", "A new property that stands for a path"],
  ["related", "The ends of a path belong together"],
  ["sameValue", "Resources that share a value belong together"],
];

function NewPattern() {
  const [kind, setKind] = useState("property");
  const [name, setName] = useState("");
  const [path, setPath] = useState("");
  const [backwards, setBackwards] = useState(false);
  const adding = useAction(async () => {
    await write("/api/pattern", { property: kind === "property" ? name : kind, path });
    setName("");
    setPath("");
  });
  const single = kind === "sameValue";
  const step = (term) =>
    setPath(
      single ? shortenAll(term) : `${path.trim() && `${path.trim()}/`}${backwards ? "^" : ""}${shortenAll(term)}`,
    );
  return (
    <Card title="New pattern">
      <Form class="stack" onSubmit={adding.run}>
        <Field label="Kind">
          <Select value={kind} options={KINDS} onValue={setKind} />
        </Field>
        {kind === "property" && (
          <Field label="The new property" hint="A full or prefixed IRI.">
            <Input required value={name} onValue={setName} placeholder="https://example.org/coauthor" />
          </Field>
        )}
        <Field label={single ? "Find the property" : "Add a step"}>
          <Picker clears suggest={useVocabulary("properties")} placeholder="A property's name" onPick={step} />
        </Field>
        {!single && (
          <Checkbox checked={backwards} onValue={setBackwards}>
            Follow the next step backwards
          </Checkbox>
        )}
        <Field label={single ? "Property" : "Path"} hint={!single && "Any SPARQL property path."}>
          <Input
            class="code"
            required
            value={path}
            onValue={setPath}
            placeholder={single ? "ex:year" : "ex:wrote/^ex:wrote"}
          />
        </Field>
        <Problem error={adding.error} />
        <div>
          <Button type="submit" kind="primary" icon={Plus} disabled={adding.loading}>
            Add the pattern
          </Button>
        </div>
      </Form>
    </Card>
  );
}

export default function Patterns() {
  const patterns = useLoad((signal) => get("/api/pattern", {}, signal));
  const removing = useAction(({ property, path }) =>
    write(address("/api/pattern", { property: `<${property}>`, path }), undefined, { method: "DELETE" }),
  );
  const row = (pattern) => [
    <a
      href={address("/query", { query: `SELECT ?from ?to\nWHERE {\n  ?from <${pattern.property}> ?to\n}\nLIMIT 100` })}
    >
      <code>{shorten(pattern.property)}</code>
    </a>,
    <code>{shortenAll(pattern.path)}</code>,
    !session.value.read_only && (
      <Button kind="quiet mini" icon={Trash2} label="Remove the pattern" onClick={() => removing.run(pattern)} />
    ),
  ];
  return (
    <>
      <Heading title="Patterns">
        A pattern names a path. Queries can use it as a property, and <a href="/search">search</a> and{" "}
        <a href="/themes">themes</a> treat it as one link.
      </Heading>
      <div class="split halves">
        <Card flush title="Declared">
          <Problem error={removing.error} />
          <Loaded of={patterns}>
            {(found) =>
              found.length ? (
                <Table columns={["Property", "Stands for", "#"]} rows={found.map(row)} />
              ) : (
                <Empty icon={Waypoints} title="No patterns yet">
                  Co-authors, for one, are those who wrote the same thing: wrote, then wrote backwards.
                </Empty>
              )
            }
          </Loaded>
        </Card>
        {session.value.read_only ? <ReadOnly /> : <NewPattern />}
      </div>
    </>
  );
}
