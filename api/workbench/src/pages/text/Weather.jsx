// A worded forecast as numbers, scored against observations.
import { CloudSun, Sheet } from "lucide";
import { useState } from "preact/hooks";
import { post } from "../../core/api.js";
import { capitalised, counted, interval, number } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { Badge, Card, Heading, Score, Table } from "../../parts/basics.jsx";
import { FileButton } from "../../parts/FileDrop.jsx";
import { Empty, Loaded, Notice } from "../../parts/states.jsx";
import { Removable } from "../explore/Preferences.jsx";
import { Marked, SaveButton, Status, TextCard, useText } from "./shared.jsx";

const FORECAST = `AGENCIA ESTATAL DE METEOROLOGÍA
PREDICCIÓN GENERAL PARA LA COMUNIDAD DE GALICIA
DÍA 12 DE MARZO DE 2030 A LAS 10:00 HORA OFICIAL
PREDICCIÓN VÁLIDA PARA EL JUEVES 14

Nuboso, sin descartar lluvias débiles por la tarde. Mínimas en ligero descenso y máximas sin cambios. Viento del nordeste fuerte en el litoral al norte de Fisterra y flojo en el resto. Fuerte marejada.`;

const OBSERVED = `Estación;Fecha;Máxima (°C);Mínima (°C);Lluvia (mm);Viento (m/s)
1387;13/03/2030;14,2;9,0;0;6,1
1387;14/03/2030;13,1;5,5;Ip;13,9
1690A;13/03/2030;16,0;4,1;;1,0
1690A;14/03/2030;19,4;3,9;1,2;2,5`;

const TONES = {
  temperature: "bad",
  precipitation: "info",
  wind: "good",
  cloudiness: "accent",
  storms: "warning",
  visibility: "warning",
};
const what = ({ variable, attribute }) => (
  <span class="nowrap">
    <Badge tone={TONES[variable]}>{variable}</Badge> {attribute.replaceAll("_", " ")}
  </span>
);

const statementRow = (one) => [
  what(one),
  <>
    {one.value} {one.status !== "present" && <Status of={one.status} />}
  </>,
  <span class="nowrap">
    {interval(one.low, one.high, one.unit)}
    {one.assumed && one.unit && (
      <span class="tag" title="A bound has no source, and is this project's assumption">
        assumed
      </span>
    )}
  </span>,
  one.time,
  [one.area, one.excluding.length && `except ${one.excluding.join(", ")}`].filter(Boolean).join(" "),
  one.verifiable ? "yes" : <span class="muted">{one.reason}</span>,
];

const scoreRow = (one) => [
  what(one),
  one.area,
  number(one.cases),
  one.hit_rate == null ? "–" : <Score share={one.hit_rate} />,
  number(one.bias),
  number(one.mae),
  number(one.brier),
  one.unit,
];

const base64 = (file) =>
  new Promise((done) =>
    Object.assign(new FileReader(), { onload: ({ target }) => done(target.result.split(",")[1]) }).readAsDataURL(file),
  );

function Verification({ documents }) {
  const [text, setText, settled] = useText("observations", OBSERVED);
  const [file, setFile] = useState(null);
  const observations = file ? [file] : settled.trim() ? [{ name: "observations.csv", text: settled }] : [];
  const state = useLoad(
    (signal) => post("/api/weather/verify", { documents, observations }, signal),
    [documents, observations],
  );
  return (
    <div class="split classes">
      <TextCard
        title="Observations"
        text={text}
        onValue={(value) => (setFile(null), setText(value))}
        example={OBSERVED}
        rows={6}
        code
      >
        <div class="row">
          <FileButton
            icon={Sheet}
            accept=".xlsx,.json,.dly,.csv"
            onFiles={async ([one]) => setFile({ name: one.name, base64: await base64(one) })}
          >
            Use a workbook
          </FileButton>
          {file ? (
            <Removable onRemove={() => setFile(null)}>{file.name}</Removable>
          ) : (
            <span class="muted small">Leave it empty to use the store's.</span>
          )}
        </div>
      </TextCard>
      <Card flush title="Verification">
        <Loaded of={state} label="Scoring">
          {({ scores, skipped, notes }) => (
            <>
              {scores.length ? (
                <Table
                  columns={["What", "Area", "#Cases", "#Hits", "#Bias", "#MAE", "#Brier", "Unit"]}
                  rows={scores.map(scoreRow)}
                />
              ) : (
                <Empty title="Nothing could be scored" />
              )}
              {notes.map((note) => (
                <Notice>{capitalised(note)}</Notice>
              ))}
              {Object.keys(skipped).length > 0 && (
                <footer class="muted small">
                  Not scored:{" "}
                  {Object.entries(skipped)
                    .map(([reason, count]) => `${reason} (${count})`)
                    .join("; ")}
                </footer>
              )}
            </>
          )}
        </Loaded>
      </Card>
    </div>
  );
}

export default function Weather() {
  const [text, setText, settled] = useText("forecast", FORECAST);
  const documents = [{ text: settled }];
  const state = useLoad(
    settled.trim() &&
      (async (signal) => ({ bulletins: await post("/api/weather/extract", { documents }, signal), documents })),
    [settled],
  );
  const [statements, unread] = ["statements", "unread"].map(
    (name) => state.data?.bulletins.flatMap((bulletin) => bulletin[name]) ?? [],
  );
  const spans = [
    ...statements.map((one) => ({ ...one, tone: TONES[one.variable], title: one.variable })),
    ...unread.map((one) => ({ ...one, tone: "neutral", title: "Not understood" })),
  ];
  const { region, valid_from } = state.data?.bulletins[0] ?? {};
  return (
    <>
      <Heading title="Weather forecasts">
        A worded forecast, in Spanish or English, becomes numbers that observations can check. The example is invented.
      </Heading>
      <div class="split halves even">
        <TextCard title="Forecast" text={text} onValue={setText} example={FORECAST} />
        <Card flush title="As read" note={[region, valid_from?.slice(0, 10)].filter(Boolean).join(" · ")}>
          <Loaded of={state} label="Reading">
            {(found) => <Marked text={found.documents[0].text} spans={spans} />}
          </Loaded>
        </Card>
      </div>
      {state.data && (
        <Card
          flush
          title="Numbers"
          note={counted(statements.length, "statement")}
          actions={<SaveButton path="/api/weather/extract" body={{ documents }} />}
        >
          {statements.length ? (
            <Table
              columns={["What", "Value", "Range", "When", "Where", "Verifiable"]}
              rows={statements.map(statementRow)}
            />
          ) : (
            <Empty icon={CloudSun} title="No forecast in this text" />
          )}
          {unread.length > 0 && (
            <footer class="muted small">Not understood: {unread.map((one) => one.text).join(", ")}</footer>
          )}
        </Card>
      )}
      {statements.length > 0 && <Verification documents={state.data.documents} />}
    </>
  );
}
