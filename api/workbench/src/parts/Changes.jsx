import { graphName, Triple } from "./Term.jsx";

/** Quads of terms that were removed and added. A graph is named where it differs from the line above. */
export const Changes = ({ added, removed }) => (
  <ul>
    {[
      ["bad", "−", "removed", removed],
      ["good", "+", "added", added],
    ].flatMap(([tone, sign, word, quads]) =>
      quads.map((quad, at) => (
        <li class={`change ${tone}`}>
          <b aria-label={word}>{sign}</b>
          <span class="grow">
            <Triple of={quad} />
          </span>
          {quad[3] !== (quads[at - 1]?.[3] ?? "") && (
            <small class="clip wide-only" title={quad[3]}>
              {graphName(quad[3].slice(1, -1))}
            </small>
          )}
        </li>
      )),
    )}
  </ul>
);
