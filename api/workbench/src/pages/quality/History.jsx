// Revisions, what each changed, and undoing one.
import { GitCommitVertical, Undo2 } from "lucide";
import { useState } from "preact/hooks";
import { get, write } from "../../core/api.js";
import { compact, counted, moment } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { changed, go, setParams, wholeNumber } from "../../core/router.js";
import { session } from "../../core/session.js";
import { Button, Card, Heading, Pager } from "../../parts/basics.jsx";
import { Changes } from "../../parts/Changes.jsx";
import { Dialog } from "../../parts/Dialog.jsx";
import { Empty, Loaded, SignInFirst } from "../../parts/states.jsx";

const [REVISIONS, QUADS] = [30, 50];

function Revision({ number, offset }) {
  const state = useLoad((signal) => get(`/api/log/${number}`, { offset, limit: QUADS }, signal), [number, offset]);
  const [confirming, setConfirming] = useState(false);
  async function revert() {
    await write("/api/revert", { revision: number });
    go("/history");
  }
  const button = !session.value.read_only && (
    <Button icon={Undo2} onClick={() => setConfirming(true)}>
      Revert
    </Button>
  );
  return (
    <Loaded of={state}>
      {({ revision, added, removed }) => (
        <Card
          flush
          title={`Revision ${revision.revision}`}
          note={[revision.message, revision.author, moment(revision.time)].filter(Boolean).join(" · ")}
          actions={button}
        >
          <Changes added={added} removed={removed} />
          <Pager
            offset={offset}
            size={QUADS}
            total={Math.max(revision.added, revision.removed)}
            onMove={(to) => setParams({ offset: to || null })}
          />
          {confirming && (
            <Dialog
              title={`Revert revision ${number}?`}
              confirm="Revert it"
              kind="danger"
              act={revert}
              onClose={() => setConfirming(false)}
            >
              <p class="muted">
                A new revision removes the {counted(revision.added, "triple")} that it added, and restores the{" "}
                {counted(revision.removed, "triple")} that it removed. That can be reverted in turn.
              </p>
            </Dialog>
          )}
        </Card>
      )}
    </Loaded>
  );
}

function Log({ revisions, params }) {
  if (!revisions.length) return <Empty icon={GitCommitVertical} title="Nothing has been written yet" />;
  const chosen = wholeNumber(params, "revision") || revisions[0].revision;
  const oldest = revisions.at(-1).revision;
  return (
    <div class="split aside-first">
      <Card flush>
        <nav class="choices-list" aria-label="Revisions">
          {params.has("until") && (
            <a href="/history">
              <small>Newest revisions</small>
            </a>
          )}
          {revisions.map(({ revision, message, time, added, removed }) => (
            <a href={changed({ revision, offset: null })} aria-current={revision === chosen ? "true" : undefined}>
              <div class="row">
                <span class="grow clip">{message || "(no message)"}</span>
                {added > 0 && <span class="tally good">+{compact(added)}</span>}
                {removed > 0 && <span class="tally bad">−{compact(removed)}</span>}
              </div>
              <small>
                Revision {revision} · {moment(time)}
              </small>
            </a>
          ))}
          {oldest > 1 && (
            <a href={changed({ until: oldest - 1, revision: null, offset: null })}>
              <small>Older revisions</small>
            </a>
          )}
        </nav>
      </Card>
      <div class="stack">
        <Revision number={chosen} offset={wholeNumber(params, "offset")} />
      </div>
    </div>
  );
}

export default function History({ params }) {
  const { token } = session.use();
  const until = params.get("until");
  const log = useLoad(token && ((signal) => get("/api/log", { limit: REVISIONS, until }, signal)), [until]);
  return (
    <>
      <Heading title="History">Every write is a revision, and any of them can be undone.</Heading>
      {token ? (
        <Loaded of={log}>{(revisions) => <Log revisions={revisions} params={params} />}</Loaded>
      ) : (
        <SignInFirst>The history holds what was deleted, so it is not public.</SignInFirst>
      )}
    </>
  );
}
