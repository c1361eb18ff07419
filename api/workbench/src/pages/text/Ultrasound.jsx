// An ultrasound report and its findings.
import { Stethoscope } from "lucide";
import { post } from "../../core/api.js";
import { counted, number } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { Badge, Card, CopyButton, Heading, Table } from "../../parts/basics.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";
import { KnownTerm, Marked, SaveButton, Status, STATUS_TONES, TextCard, useText } from "./shared.jsx";

const EXAMPLE = `HISTORY: Right upper quadrant pain. Gallstones?
FINDINGS: Liver NAD. No gallstones, sludge or wall thickening. The CBD is dilated to 0,9 cm. A distal duct stone cannot be excluded.
LEFT KIDNEY: 12 mm simple cyst. No hydronephrsis.`;

const row = (one) => [
  <KnownTerm iri={one.concept} label={one.label} />,
  <Status of={one.status} />,
  <>
    {one.side} {one.site && <KnownTerm iri={one.site} label={one.site_label} />}
  </>,
  one.qualities.join(", "),
  [
    one.sizes_mm.length && `${one.sizes_mm.map((size) => number(size)).join(" × ")} mm`,
    one.volume_ml && `${number(one.volume_ml)} ml`,
  ]
    .filter(Boolean)
    .join(", "),
];

const Findings = ({ findings, remarks, standardised, body }) => (
  <>
    <Card
      flush
      title="Findings"
      note={counted(findings.length, "finding")}
      actions={<SaveButton path="/api/ultrasound" body={body} />}
    >
      {findings.length ? (
        <Table columns={["Finding", "Status", "Site", "Qualities", "#Size"]} rows={findings.map(row)} />
      ) : (
        <Empty icon={Stethoscope} title="No finding in this text" />
      )}
    </Card>
    <div class="split halves">
      <Card
        title="Standardised report"
        actions={
          <CopyButton kind="quiet" text={standardised}>
            Copy
          </CopyButton>
        }
      >
        <pre>{standardised}</pre>
      </Card>
      {remarks.length > 0 && (
        <Card title="Wording">
          {remarks.map(({ kind, text, suggestion }) => (
            <p>
              <Badge tone="warning">{kind}</Badge> <strong>{text}</strong>
              {suggestion && `: ${suggestion}`}
            </p>
          ))}
        </Card>
      )}
    </div>
  </>
);

export default function Ultrasound() {
  const [text, setText, settled] = useText("ultrasound", EXAMPLE);
  const body = { documents: [{ text: settled }] };
  const report = useLoad(
    settled.trim() && (async (signal) => ({ ...(await post("/api/ultrasound", body, signal))[0], body })),
    [settled],
  );
  const spans = ({ findings }) =>
    findings.map((one) => ({ ...one, tone: STATUS_TONES[one.status], title: `${one.label}: ${one.status}` }));
  return (
    <>
      <Heading title="Ultrasound reports">
        What an English report finds, denies or doubts. This is not a diagnostic device: it restates the text, and can
        misread it.
      </Heading>
      <div class="split halves even">
        <TextCard title="Report" text={text} onValue={setText} example={EXAMPLE} />
        <Card
          flush
          title="As read"
          actions={Object.keys(STATUS_TONES).map((status) => (
            <Status of={status} />
          ))}
        >
          <Loaded of={report} label="Reading">
            {(found) => <Marked text={found.body.documents[0].text} spans={spans(found)} />}
          </Loaded>
        </Card>
      </div>
      {report.data && <Findings {...report.data} />}
    </>
  );
}
