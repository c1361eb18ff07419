// Requirements, what they leave unsaid, and the text with the reader's answers written in.
import { ListChecks, RefreshCw } from "lucide";
import { useState } from "preact/hooks";
import { post } from "../../core/api.js";
import { capitalised, counted, interval } from "../../core/format.js";
import { useLoad, useSettled } from "../../core/hooks.js";
import { Badge, Button, Card, CopyButton, Field, Heading, Input } from "../../parts/basics.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";
import { Marked, SaveButton, TextCard, useText } from "./shared.jsx";

const EXAMPLE = `I want to send e-mails with large attachments.
I also need to send a fax.
The app shall archive messages regularly.`;

function Question({ label, suggestions, value = "", onValue }) {
  return (
    <div class="stack tight">
      <Field label={label}>
        <Input
          value={value}
          onValue={onValue}
          placeholder={suggestions.length ? "Choose below, or type your own" : "Type a number"}
        />
      </Field>
      <div class="row">
        {suggestions.slice(0, 6).map((words) => (
          <button
            type="button"
            class="chip"
            aria-pressed={value === words}
            onClick={() => onValue(value === words ? "" : words)}
          >
            {words}
          </button>
        ))}
      </div>
    </div>
  );
}

function Requirement({ of: requirement, analysis, answers, onAnswer }) {
  const inside = ({ start }) => start >= requirement.start && start < requirement.end;
  const [predicates, vague] = [analysis.predicates.filter(inside), analysis.vague.filter(inside)];
  const questions = [
    ...predicates.flatMap(({ start, missing }) =>
      missing.map(({ role, question, suggestions }) => ({ start, role, label: question, suggestions })),
    ),
    ...vague.map(({ start, text, low, high, unit }) => ({
      start,
      role: null,
      label: `What does “${text}” mean?`,
      suggestions: [interval(low, high, unit)].filter(Boolean),
    })),
  ];
  const spans = [
    ...predicates.map((one) => ({ ...one, tone: one.missing.length ? "bad" : "good", title: one.sense })),
    ...vague.map((one) => ({ ...one, tone: "warning", title: "Vague" })),
  ];
  const badges = (
    <>
      {requirement.priority && <Badge>{requirement.priority}</Badge>}
      {questions.length ? (
        <Badge tone="warning">{counted(questions.length, "question")}</Badge>
      ) : (
        <Badge tone="good">complete</Badge>
      )}
    </>
  );
  return (
    <section class="card flush requirement">
      <header>
        <Marked
          text={requirement.text}
          spans={spans.map((span) => ({
            ...span,
            start: span.start - requirement.start,
            end: span.end - requirement.start,
          }))}
        />
        <div class="row push">{badges}</div>
      </header>
      {questions.length + requirement.problems.length > 0 && (
        <div class="stack padded">
          {questions.map((one) => {
            const key = JSON.stringify([one.start, one.role]);
            return <Question {...one} value={answers[key]} onValue={(words) => onAnswer(key, words)} />;
          })}
          {requirement.problems.map(({ message }) => (
            <p class="muted small">{capitalised(message)}</p>
          ))}
        </div>
      )}
    </section>
  );
}

function Gaps({ analysis, text, onAdopt }) {
  const [answers, setAnswers] = useState({});
  const given = Object.entries(useSettled(answers, 200)).map(([key, words]) => ({
    start: JSON.parse(key)[0],
    role: JSON.parse(key)[1],
    text: words,
  }));
  const refined = useLoad((signal) => post("/api/requirements/refine", { text, answers: given }, signal), [given]);
  if (!analysis.requirements.length)
    return (
      <Empty icon={ListChecks} title="No requirement in this text">
        A requirement has a “shall”, a “must”, a wish or a command.
      </Empty>
    );
  return (
    <div class="split halves">
      <div class="stack">
        {analysis.requirements.map((one) => (
          <Requirement
            of={one}
            analysis={analysis}
            answers={answers}
            onAnswer={(key, words) => setAnswers({ ...answers, [key]: words })}
          />
        ))}
        {analysis.off_topic.length > 0 && (
          <p class="muted small">Set aside, as no requirement: {analysis.off_topic.map((one) => one.text).join(" ")}</p>
        )}
      </div>
      <div class="sticky">
        <Card title="With your answers">
          <Loaded of={refined}>
            {(found) => (
              <>
                <p class="completed">{found.text}</p>
                <div class="row">
                  <Button icon={RefreshCw} disabled={found.text === text} onClick={() => onAdopt(found.text)}>
                    Check this version
                  </Button>
                  <CopyButton text={found.text}>Copy</CopyButton>
                  <SaveButton path="/api/requirements" body={{ documents: [{ text: found.text }] }} />
                </div>
              </>
            )}
          </Loaded>
        </Card>
      </div>
    </div>
  );
}

export default function Requirements() {
  const [text, setText, settled] = useText("requirements", EXAMPLE);
  const state = useLoad(
    settled.trim() &&
      (async (signal) => ({
        analysis: (await post("/api/requirements", { documents: [{ text: settled }] }, signal))[0],
        text: settled,
      })),
    [settled],
  );
  return (
    <>
      <Heading title="Requirements">What an English requirement leaves unsaid, with suggestions for each gap.</Heading>
      <TextCard title="Requirements" text={text} onValue={setText} example={EXAMPLE} rows={4} />
      <Loaded of={state} label="Reading">
        {(found) => <Gaps key={found.text} {...found} onAdopt={setText} />}
      </Loaded>
    </>
  );
}
