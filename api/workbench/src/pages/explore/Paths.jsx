// The paths between two resources.
import { ArrowLeftRight, Route, Unlink } from "lucide";
import { get, inLanguage } from "../../core/api.js";
import { counted } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { setParams } from "../../core/router.js";
import { asParameter, termOf } from "../../core/terms.js";
import { Subgraph } from "../../drawings/Diagram.jsx";
import { Button, Card, Field, Heading, Meter } from "../../parts/basics.jsx";
import { Picker } from "../../parts/Picker.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";

const useEnd = (iri) =>
  useLoad(iri && ((signal) => get("/api/describe", inLanguage({ iri, limit: 1, direction: "out" }), signal)), [iri])
    .data;

export default function Paths({ params }) {
  const [from, to] = [params.get("from"), params.get("to")];
  const ends = [useEnd(from), useEnd(to)];
  const paths = useLoad(from && to && ((signal) => get("/api/connect", inLanguage({ start: from, end: to }), signal)), [
    from,
    to,
  ]);
  const terms = ends.filter(Boolean).map(({ iri }) => termOf(iri));
  const picker = (name, label, at) => (
    <Field label={label}>
      <Picker
        placeholder="A name or an IRI"
        value={ends[at]?.label ?? ""}
        onPick={(term) => setParams({ [name]: asParameter(term) })}
      />
    </Field>
  );
  return (
    <>
      <Heading title="Paths">
        How two resources are connected. Paths through rare links come before those through hubs.
      </Heading>
      <Card>
        <div class="ends">
          {picker("from", "From", 0)}
          <Button
            kind="quiet"
            icon={ArrowLeftRight}
            label="Swap the ends"
            onClick={() => setParams({ from: to, to: from })}
          />
          {picker("to", "To", 1)}
        </div>
      </Card>
      {!(from && to) && (
        <Empty icon={Route} title={from || to ? "Choose the other end" : "Choose two resources"}>
          Links are followed in both directions.
        </Empty>
      )}
      <Loaded of={paths} label="Looking for paths">
        {(found) =>
          found.length ? (
            found.map((path, at) => (
              <Card
                flush
                title={`Path ${at + 1}`}
                note={counted(path.triples.length, "link")}
                actions={<Meter share={path.score / found[0].score} />}
              >
                <Subgraph
                  {...path}
                  start={path.triples[0].find((term) => terms.includes(term))}
                  matched={terms}
                  label={`Path ${at + 1}`}
                />
              </Card>
            ))
          ) : (
            <Empty icon={Unlink} title="No path of six links or fewer" />
          )
        }
      </Loaded>
    </>
  );
}
