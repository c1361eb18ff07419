// A text with the store's resources marked in it.
import { Highlighter } from "lucide";
import { get, post } from "../../core/api.js";
import { counted } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { useLabel } from "../../core/labels.js";
import { setParams } from "../../core/router.js";
import { resourceAddress, termOf } from "../../core/terms.js";
import { Card, Heading, joined, Score, Table } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";
import { Named } from "../../parts/Term.jsx";
import { Removable } from "../explore/Preferences.jsx";
import { Marked, SaveButton, Status, TextCard, useText } from "./shared.jsx";

const EXAMPLE =
  "Wren Adeyemi wrote to Larkfield Paper Mill from Galicia. Her scan showed a renal cyst in the left kidney, and no gallstones.";
const EXAMPLE_IS_ABOUT = "https://w3id.org/ontoloom/messaging/samples";
const MOST_LISTED = 300;

const Label = ({ term }) => useLabel(term);

const span = ({ start, end, iri, label }) => ({
  start,
  end,
  tone: iri ? "accent" : "neutral",
  title: label ?? "Not in the graph",
  href: iri && resourceAddress(termOf(iri)),
});

const row = (one) => [
  <>
    {one.text} {one.status && one.status !== "present" && <Status of={one.status} />}
  </>,
  one.iri ? (
    <>
      <Named of={one} />
      <div class="muted small cell">{one.evidence?.description}</div>
    </>
  ) : (
    <span class="muted">not in the graph</span>
  ),
  one.iri && <Score share={one.score} />,
  <span class="muted small">{one.evidence?.why}</span>,
  <span class="small">{joined(one.rivals.map((rival) => <Named of={rival} quiet />))}</span>,
];

function Linker({ params, example }) {
  const [text, setText, settled] = useText("text", example);
  const under = params.getAll("under");
  const body = { text: settled, under, negation: true };
  const state = useLoad(
    settled.trim() && (async (signal) => ({ ...(await post("/api/link", body, signal))[0], body })),
    [body],
  );
  const mentions = state.data?.mentions;
  return (
    <>
      <div class="split halves even">
        <TextCard title="Text" text={text} onValue={setText} example={example} rows={7}>
          <div class="row">
            <div class="grow">
              <Picker
                clears
                label="Only under"
                placeholder="Only under a class or a place"
                onPick={(term) => setParams({ under: [...under, term] })}
              />
            </div>
            {under.map((term) => (
              <Removable onRemove={() => setParams({ under: under.filter((other) => other !== term) })}>
                <Label term={term} />
              </Removable>
            ))}
          </div>
        </TextCard>
        <Card flush title="Linked">
          {!settled.trim() && <Empty icon={Highlighter} title="Names in your text are marked here" />}
          <Loaded of={state} label="Linking">
            {(found) => <Marked text={found.body.text} spans={found.mentions.map(span)} />}
          </Loaded>
        </Card>
      </div>
      {mentions && (
        <Card
          flush
          title="Mentions"
          note={counted(mentions.length, "mention")}
          actions={mentions.length > 0 && <SaveButton path="/api/link" body={state.data.body} />}
        >
          {mentions.length ? (
            <Table
              columns={["Words", "Resource", "#Score", "Why", "Rivals"]}
              rows={mentions.slice(0, MOST_LISTED).map(row)}
            />
          ) : (
            <Empty icon={Highlighter} title="It mentions nothing that the store names" />
          )}
          {mentions.length > MOST_LISTED && <footer class="muted small">The first {MOST_LISTED} are listed.</footer>}
        </Card>
      )}
    </>
  );
}

export default function Links({ params }) {
  const graphs = useLoad((signal) => get("/api/graphs", {}, signal));
  return (
    <>
      <Heading title="Links">Paste a text to see which of the store's resources it mentions.</Heading>
      <Loaded of={graphs}>
        {(held) => <Linker params={params} example={EXAMPLE_IS_ABOUT in held ? EXAMPLE : ""} />}
      </Loaded>
    </>
  );
}
