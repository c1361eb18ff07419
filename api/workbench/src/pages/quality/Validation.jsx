// Validation results: by constraint, then by resource, then by root cause.
import { ChevronRight, Download, FileUp, Play, ShieldCheck, ShieldQuestion, WandSparkles } from "lucide";
import { useState } from "preact/hooks";
import { download, get, inLanguage, post, request, write } from "../../core/api.js";
import { counted, number, textOf } from "../../core/format.js";
import { useAction, useLoad } from "../../core/hooks.js";
import { changed, setParams, wholeNumber } from "../../core/router.js";
import { session } from "../../core/session.js";
import {
  Badge,
  Button,
  Card,
  Checkbox,
  Heading,
  Icon,
  Menu,
  Pager,
  Stat,
  Table,
  Tabs,
  TextArea,
} from "../../parts/basics.jsx";
import { Causes, LEVEL_TONES } from "../../parts/evidence.jsx";
import { FileButton } from "../../parts/FileDrop.jsx";
import { Empty, Loaded, Notice, Problem, Working } from "../../parts/states.jsx";
import { Term } from "../../parts/Term.jsx";
import { briefly, isIri, shorten, shortenAll } from "../../core/terms.js";

const PAGE = 20;
const REPORTS = [
  ["html", "html", "HTML"],
  ["turtle", "ttl", "Turtle"],
  ["junit", "xml", "JUnit XML"],
];

function Results({ group, at, asked, offset }) {
  const page = useLoad(
    (signal) => post("/api/validate/results", inLanguage({ ...asked, group: at, offset, limit: PAGE }), signal),
    [asked, offset],
  );
  const row = (one) => [
    <>
      <Term term={one.focus} />
      {isIri(one.focus) && <div class="muted small literal">{shorten(one.focus.slice(1, -1))}</div>}
    </>,
    <>
      {one.value ? <Term term={one.value} /> : <span class="muted">–</span>}
      {one.message !== group.message && <div class="muted small">{one.message}</div>}
      <Causes of={one.causes} />
    </>,
  ];
  return (
    <div>
      <Loaded of={page}>{(found) => <Table columns={["Resource", "Value"]} rows={found.map(row)} />}</Loaded>
      <Pager offset={offset} size={PAGE} total={group.count} onMove={(to) => setParams({ offset: to || null })} />
    </div>
  );
}

function Group({ of: group, at, asked, params }) {
  const open = params.get("group") === String(at);
  const toggle = (event) => (event.preventDefault(), setParams({ group: open ? null : at, offset: null }));
  return (
    <details class="group" open={open}>
      <summary onClick={toggle}>
        <Icon of={ChevronRight} />
        <Badge tone={LEVEL_TONES[group.level]}>{group.level}</Badge>
        <span class="grow">
          {group.path && <strong>{briefly(group.path)}: </strong>}
          {group.message}
          <div class="muted small">
            {briefly(group.shape.split(" › ")[0])} · {group.constraint}
          </div>
        </span>
        <strong class="number">{number(group.count)}</strong>
      </summary>
      {open && <Results group={group} at={at} asked={asked} offset={wholeNumber(params, "offset")} />}
    </details>
  );
}

function Report({ of: { counts, groups, checked, skipped, notes }, asked, params }) {
  const saving = useAction(([format, ending]) =>
    download(`validation.${ending}`, "/api/validate", { body: { ...asked, format, skip_bad: true } }),
  );
  const menu = <Menu icon={Download} label="Report" items={REPORTS.map((one) => [one[2], () => saving.run(one)])} />;
  const nodes = checked.reduce((sum, shape) => sum + shape.nodes, 0);
  return (
    <>
      <div class="stats">
        <Stat value={counts.violation} label="violations" tone={counts.violation ? "bad" : "good"} />
        <Stat value={counts.warning} label="warnings" tone={counts.warning ? "warning" : ""} />
        <Stat value={counts.info} label="notes" />
        <Stat value={nodes} label={`checks by ${counted(checked.length, "shape")}`} />
      </div>
      {notes.map((note) => (
        <Notice>{note}</Notice>
      ))}
      {skipped.map(({ shape, reason }) => (
        <Notice tone="warning">
          Skipped the shape {shortenAll(shape)}: {reason}
        </Notice>
      ))}
      <Card flush title="Results" actions={menu}>
        <Problem error={saving.error} />
        {groups.map((group, at) => (
          <Group of={group} at={at} asked={asked} params={params} />
        ))}
        {!groups.length &&
          (nodes ? (
            <Empty tone="good" icon={ShieldCheck} title="The data conforms">
              No shape found anything wrong.
            </Empty>
          ) : (
            <Empty tone="warning" icon={ShieldQuestion} title="Nothing was checked">
              No resource is a target of these shapes.
            </Empty>
          ))}
      </Card>
      <details class="card">
        <summary>What was checked</summary>
        <Table
          columns={["Shape", "Targets", "#Resources"]}
          rows={checked
            .slice(0, 500)
            .map(({ name, target, nodes }) => [briefly(name), briefly(target ?? "none"), number(nodes)])}
        />
      </details>
    </>
  );
}

function OwnShapes({ initial, onValidate }) {
  const [text, setText] = useState(initial);
  const drafting = useAction(async () => setText(await (await request("/api/shapes/infer?min_support=0.95")).text()));
  return (
    <Card>
      <TextArea
        class="code"
        rows="9"
        aria-label="Shapes"
        placeholder="Paste SHACL shapes in any RDF syntax. They are not saved in the store."
        value={text}
        onValue={setText}
      />
      <Problem error={drafting.error} />
      {drafting.loading && <Working label="Drafting shapes" />}
      <div class="row">
        <Button kind="primary" icon={Play} disabled={!text.trim()} onClick={() => onValidate(text)}>
          Validate
        </Button>
        <FileButton icon={FileUp} onFiles={async ([file]) => setText(await textOf(file))}>
          Open a file
        </FileButton>
        <Button icon={WandSparkles} title="The constraints that 95% of the data meets" onClick={drafting.run}>
          Draft from the data
        </Button>
      </div>
    </Card>
  );
}

export default function Validation({ params }) {
  const own = params.get("shapes") === "own";
  const [shapes, setShapes] = useState(sessionStorage.getItem("shapes") ?? "");
  const asked = { shapes: own ? shapes : null, inferred: params.has("inferred") };
  const report = useLoad((!own || shapes) && ((signal) => post("/api/validate/outline", inLanguage(asked), signal)), [
    asked,
  ]);
  const guard = useLoad((signal) => get("/api/guard", {}, signal));
  const guarding = useAction((on) => write("/api/guard", { on, shapes: on ? asked.shapes : null }));
  function validate(text) {
    setShapes(text);
    setParams({ group: null, offset: null });
    if (text.length < 1_000_000) sessionStorage.setItem("shapes", text);
  }
  const tab = (name, value) => [name, changed({ shapes: value, group: null, offset: null }), own === Boolean(value)];
  return (
    <>
      <Heading title="Validation">The data, checked against SHACL shapes.</Heading>
      <div class="row spaced">
        <Tabs label="Shapes" tabs={[tab("The store's shapes", null), tab("Other shapes", "own")]} />
        <span class="push" />
        <Checkbox checked={asked.inferred} onValue={(on) => setParams({ inferred: on || null, group: null })}>
          With inferences
        </Checkbox>
        <Checkbox
          checked={Boolean(guard.data?.on) !== Boolean(guarding.loading)}
          disabled={session.value.read_only || !(report.data || guard.data?.on)}
          onValue={guarding.run}
        >
          Reject writes that add violations
        </Checkbox>
      </div>
      <Problem error={guarding.error} />
      {own && <OwnShapes initial={shapes} onValidate={validate} />}
      <Loaded key={own} of={report} label="Validating">
        {(found) =>
          found ? (
            <Report of={found} asked={asked} params={params} />
          ) : (
            <Empty
              icon={ShieldQuestion}
              title="The store holds no shapes"
              actions={
                <Button kind="primary" href={changed({ shapes: "own" })}>
                  Paste or draft some
                </Button>
              }
            >
              Shapes drafted from the data show at once which resources are unlike the rest.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
