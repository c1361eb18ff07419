// The SPARQL page. A query in the address runs by itself; an update runs only when the reader says so.
import { Link, Play, Square } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, post, write } from "../../core/api.js";
import { capitalised, counted } from "../../core/format.js";
import { useAction, useDraft, useLoad, useSettled } from "../../core/hooks.js";
import { address, go } from "../../core/router.js";
import { session } from "../../core/session.js";
import { Button, Card, Checkbox, CopyButton, Field, Form, Heading, Input } from "../../parts/basics.jsx";
import { Dialog } from "../../parts/Dialog.jsx";
import { Loaded, Notice } from "../../parts/states.jsx";
import { answer } from "./answers.js";
import { Editor } from "./Editor.jsx";
import { Results } from "./Results.jsx";

const SEEN_PIXELS = 240;
const STARTERS = {
  "Instances of each class":
    "SELECT ?class (COUNT(?thing) AS ?instances)\nWHERE {\n  ?thing a ?class\n}\nGROUP BY ?class\nORDER BY DESC(?instances)\nLIMIT 20",
  "Some triples": "SELECT ?s ?p ?o\nWHERE {\n  ?s ?p ?o\n}\nLIMIT 100",
  "The class hierarchy":
    "CONSTRUCT { ?class rdfs:subClassOf ?parent }\nWHERE {\n  ?class rdfs:subClassOf ?parent\n  FILTER (isIRI(?parent))\n}\nLIMIT 60",
};

function Catalogue({ queries, params }) {
  const current = (is) => (is ? "true" : undefined);
  const folder = ({ name }) => (name.includes("/") ? name.split("/")[0] : "Yours");
  return (
    <Card flush title="Queries">
      <nav class="choices-list catalogue" aria-label="Named queries">
        {Object.entries(STARTERS).map(([name, query]) => (
          <a href={address("/query", { query })} aria-current={current(params.get("query") === query)}>
            {name}
          </a>
        ))}
        {[...new Set(queries.map(folder))].map((group) => (
          <details open={group === "Yours" || params.get("name")?.startsWith(`${group}/`)}>
            <summary>{capitalised(group)}</summary>
            {queries
              .filter((one) => folder(one) === group)
              .map(({ name, description }) => (
                <a
                  href={address("/query", { name })}
                  aria-current={current(params.get("name") === name)}
                  title={description}
                >
                  {capitalised(name.replace(`${group}/`, "").replaceAll("-", " "))}
                  <small class="clip">{description}</small>
                </a>
              ))}
          </details>
        ))}
      </nav>
    </Card>
  );
}

function Workspace({ queries, params }) {
  const named = queries.find(({ name }) => name === params.get("name"));
  const given = params.get("query") ?? named?.text;
  const bound = Object.fromEntries(
    [...params].filter(([name]) => name[0] === "$").map(([name, value]) => [name.slice(1), value]),
  );
  const asked = { query: given, params: bound, inferred: params.get("inferred") !== "false" };
  const [text, setText] = useDraft(given ?? sessionStorage.getItem("query") ?? Object.values(STARTERS)[0]);
  const [values, setValues] = useDraft(bound);
  const [inferred, setInferred] = useDraft(asked.inferred);
  const [confirming, setConfirming] = useState(false);
  const [updated, setUpdated] = useState(null);

  const settled = useSettled(text, 350);
  const syntax = useLoad(settled.trim() && ((signal) => post("/api/query/syntax", { text: settled }, signal)), [
    settled,
  ]);
  const fault = settled === text && !syntax.loading && syntax.data?.error ? syntax.data : null;
  const found = useLoad(given && ((signal) => answer(asked, signal)), [asked]);

  // Under a long query, the answer would arrive out of sight.
  const [started, outcome] = [useRef(false), useRef(null)];
  useEffect(() => {
    if (found.loading || !started.current) return;
    started.current = false;
    const hidden = outcome.current.getBoundingClientRect().top + SEEN_PIXELS - innerHeight;
    if (hidden > 0) scrollBy({ top: hidden });
  }, [found.loading]);

  function here() {
    const fields = Object.entries(values).map(([name, value]) => [`$${name}`, value.trim()]);
    const query = text === named?.text ? null : text;
    return address("/query", {
      name: named?.name,
      query,
      ...Object.fromEntries(fields),
      inferred: inferred ? null : false,
      view: params.get("view"),
    });
  }

  const start = useAction(async () => {
    setUpdated(null);
    if ((await post("/api/query/syntax", { text })).kind === "update") return setConfirming(true);
    go(here());
    found.retry();
    started.current = true;
  });

  function edit(value) {
    setText(value);
    sessionStorage.setItem("query", value);
  }

  return (
    <>
      <div class="split query">
        <Card flush title={named?.name} note={named?.description}>
          <Editor value={text} fault={fault} onValue={edit} onRun={start.run} />
          <footer>
            <Form class="stack" onSubmit={start.run}>
              {fault && (
                <p class="fault small" role="alert">
                  {capitalised(fault.error.split("\n")[0])}
                </p>
              )}
              {Object.entries(named?.params ?? {}).length > 0 && (
                <div class="fields">
                  {Object.entries(named.params).map(([name, meaning]) => (
                    <Field label={`?${name}`} hint={capitalised(meaning)}>
                      <Input value={values[name] ?? ""} onValue={(value) => setValues({ ...values, [name]: value })} />
                    </Field>
                  ))}
                </div>
              )}
              <div class="row">
                <Button type="submit" kind="primary" icon={Play} disabled={!text.trim()}>
                  Run
                </Button>
                {found.loading ? (
                  <Button icon={Square} onClick={found.cancel}>
                    Stop
                  </Button>
                ) : (
                  <span class="muted small wide-only">Ctrl+Enter</span>
                )}
                <span class="push" />
                <Checkbox checked={inferred} onValue={setInferred}>
                  Inferences
                </Checkbox>
                <CopyButton kind="quiet" icon={Link} text={() => location.origin + here()}>
                  Share link
                </CopyButton>
              </div>
            </Form>
          </footer>
        </Card>
        <Catalogue queries={queries} params={params} />
      </div>
      {params.has("name") && !named && <Notice tone="bad">There is no query named {params.get("name")}.</Notice>}
      {updated && (
        <Notice tone="good">
          {updated.endpoint ? (
            `${updated.endpoint} applied the update.`
          ) : updated.added + updated.removed ? (
            <>
              <a href={address("/history", { revision: updated.revision })}>Revision {updated.revision}</a> added{" "}
              {counted(updated.added, "triple")} and removed {counted(updated.removed, "triple")}.
            </>
          ) : (
            "The update changed nothing."
          )}
        </Notice>
      )}
      <div class="stack" ref={outcome}>
        <Loaded of={start.error ? start : found} label="Running">
          {(result) =>
            result.kind === "update"
              ? !updated && <Notice tone="warning">This is an update. It changes the store only if you run it.</Notice>
              : result.kind && <Results found={result} params={params} />
          }
        </Loaded>
      </div>
      {confirming && (
        <Dialog
          title="Change the store?"
          confirm="Apply the update"
          onClose={() => setConfirming(false)}
          act={async () => setUpdated(await write("/api/update", { update: text }))}
        >
          <p class="muted">
            {session.value.remote
              ? "The update goes to another engine, and cannot be reverted from here."
              : "The update becomes one revision, which you can revert from the history."}
          </p>
        </Dialog>
      )}
    </>
  );
}

export default function Query({ params }) {
  const queries = useLoad((signal) => get("/api/queries", {}, signal));
  return (
    <>
      <Heading title="Query" />
      <Loaded of={queries}>{(all) => <Workspace queries={all} params={params} />}</Loaded>
    </>
  );
}
