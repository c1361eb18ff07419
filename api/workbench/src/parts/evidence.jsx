// Proofs and validation results, wherever they are shown.
import { Badge } from "./basics.jsx";
import { graphName, Term, Triple } from "./Term.jsx";

export const LEVEL_TONES = { violation: "bad", warning: "warning", info: "info" };

export const Proof = ({ of: step }) => (
  <>
    <Triple of={step.triple} />{" "}
    {step.graphs?.length ? (
      <span class="tag">stated in {step.graphs.map(graphName).join(", ")}</span>
    ) : (
      <Badge tone="accent">{step.rule}</Badge>
    )}
    {step.cut && <span class="tag">proof left out</span>}
    {step.premises.length > 0 && (
      <ul class="nested">
        {step.premises.map((premise) => (
          <li>
            <Proof of={premise} />
          </li>
        ))}
      </ul>
    )}
  </>
);

export const Causes = ({ of: causes = [] }) =>
  causes.length > 0 && (
    <ul class="nested muted small">
      {causes.map((cause) => (
        <li>
          {cause.text}
          <Causes of={cause.causes} />
        </li>
      ))}
    </ul>
  );

export const Violation = ({ of: { level, message, path, causes } }) => (
  <div>
    <Badge tone={LEVEL_TONES[level]}>{level}</Badge>{" "}
    {path?.[0] === "<" && (
      <>
        <Term term={path} />:{" "}
      </>
    )}
    {message}
    <Causes of={causes} />
  </div>
);
