// One value of a property, and on request where it came from.
import { Info } from "lucide";
import { useState } from "preact/hooks";
import { get } from "../../core/api.js";
import { moment } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { address } from "../../core/router.js";
import { session } from "../../core/session.js";
import { INFERRED } from "../../core/terms.js";
import { Badge, Button } from "../../parts/basics.jsx";
import { LEVEL_TONES, Proof, Violation } from "../../parts/evidence.jsx";
import { Loaded } from "../../parts/states.jsx";
import { graphName, Term } from "../../parts/Term.jsx";

const Origin = ({ of: { revision } }) => (
  <div>
    <a href={address("/history", { revision: revision.revision })}>Revision {revision.revision}</a>,{" "}
    {moment(revision.time)}
    {revision.author && ` by ${revision.author}`}
    {revision.message && `: ${revision.message}`}
  </div>
);

function About({ triple: [s, p, o], graphs, inferred, violations }) {
  const { token } = session.use();
  const proof = useLoad(inferred && ((signal) => get("/api/why", { s, p, o }, signal)));
  const origins = useLoad(!inferred && token && ((signal) => get("/api/origins", { s, p, o }, signal)));
  return (
    <dl class="about">
      {inferred ? (
        <>
          <dt>Proof</dt>
          <dd>
            <Loaded of={proof}>{(found) => <Proof of={found} />}</Loaded>
          </dd>
        </>
      ) : (
        <>
          <dt>Graph</dt>
          <dd>{graphs.map(graphName).join(", ")}</dd>
          <dt>Added</dt>
          <dd>
            <Loaded of={origins}>{(found) => found.map((origin) => <Origin of={origin} />)}</Loaded>
            {!token && (
              <span class="muted">
                History needs the token.
                <button type="button" class="link" onClick={() => session.set({ asking: true })}>
                  Sign in
                </button>
              </span>
            )}
          </dd>
        </>
      )}
      {violations.length > 0 && (
        <>
          <dt>Problems</dt>
          <dd>
            {violations.map((one) => (
              <Violation of={one} />
            ))}
          </dd>
        </>
      )}
    </dl>
  );
}

export function Fact({ triple, value, violations }) {
  const [open, setOpen] = useState(false);
  const inferred = value.graphs.includes(INFERRED);
  return (
    <li>
      <div class="fact">
        <span>
          <Term term={value.term} label={value.label} />
        </span>
        {inferred && <Badge tone="accent">inferred</Badge>}
        {violations.length > 0 && <Badge tone={LEVEL_TONES[violations[0].level]}>{violations[0].level}</Badge>}
        <Button
          kind="quiet mini"
          icon={Info}
          label={`About the fact ${value.label.slice(0, 80)}`}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
      </div>
      {open && <About triple={triple} graphs={value.graphs} inferred={inferred} violations={violations} />}
    </li>
  );
}
