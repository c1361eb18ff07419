// What the text pages share. A text may be private, so it is kept in this tab and never in the address.
import { FileUp, Save } from "lucide";
import { useState } from "preact/hooks";
import { write } from "../../core/api.js";
import { textOf } from "../../core/format.js";
import { useAction, useSettled } from "../../core/hooks.js";
import { useIsKnown } from "../../core/labels.js";
import { session } from "../../core/session.js";
import { termOf } from "../../core/terms.js";
import { Badge, Button, Card, TextArea } from "../../parts/basics.jsx";
import { FileButton } from "../../parts/FileDrop.jsx";
import { Problem } from "../../parts/states.jsx";
import { Term } from "../../parts/Term.jsx";

export const STATUS_TONES = { present: "info", absent: "good", uncertain: "warning" };
export const Status = ({ of: status }) => <Badge tone={STATUS_TONES[status]}>{status}</Badge>;

/** A text as typed, how to set it, and the text once typing has paused. */
export function useText(name, example) {
  const [text, setText] = useState(sessionStorage.getItem(name) ?? example);
  function set(value) {
    setText(value);
    if (value.length < 500_000) sessionStorage.setItem(name, value);
  }
  return [text, set, useSettled(text, 400)];
}

export function TextCard({ title, text, onValue, example, rows = 9, code, children }) {
  const actions = (
    <>
      {example && text !== example && (
        <Button kind="quiet" onClick={() => onValue(example)}>
          Example
        </Button>
      )}
      <FileButton kind="quiet" icon={FileUp} onFiles={async ([file]) => onValue(await textOf(file))}>
        Open
      </FileButton>
    </>
  );
  return (
    <Card flush title={title} actions={actions}>
      <TextArea
        class={code ? "bare code" : "bare"}
        aria-label={title}
        rows={rows}
        placeholder="Paste or type here"
        value={text}
        onValue={onValue}
      />
      {children && <footer>{children}</footer>}
    </Card>
  );
}

/** Sends the same request again with `save`. */
export function SaveButton({ path, body }) {
  const saving = useAction(async () => (await write(path, { ...body, save: true }), JSON.stringify(body)));
  const saved = saving.data === JSON.stringify(body);
  if (session.value.read_only) return null;
  return (
    <>
      <Problem error={saving.error} />
      <Button icon={Save} disabled={saving.loading || saved} onClick={saving.run}>
        {saved ? "Saved" : "Save to the store"}
      </Button>
    </>
  );
}

/** A text with spans `{start, end, tone, title, href}` marked. Where two overlap, the first wins. Offsets count code points. */
export function Marked({ text, spans }) {
  const letters = [...text];
  const pieces = [];
  let done = 0;
  for (const { start, end, tone, title, href } of [...spans].sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= Math.max(start, done)) continue;
    const words = letters.slice(Math.max(start, done), end).join("");
    pieces.push(
      letters.slice(done, start).join(""),
      <mark class={tone} title={title}>
        {href ? <a href={href}>{words}</a> : words}
      </mark>,
    );
    done = end;
  }
  return (
    <div class="marked padded" dir="auto">
      {pieces}
      {letters.slice(done).join("")}
    </div>
  );
}

/** A link where the store holds the resource, and else only its label: the readers also work without their ontology. */
export function KnownTerm({ iri, label }) {
  const term = termOf(iri);
  return useIsKnown(term) ? <Term term={term} label={label} /> : label;
}
