// A class tree, opened a level at a time. `source(parent, offset, limit, signal)` gives `{children, total}`.
import { ChevronRight, ListTree } from "lucide";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { compact, counted, number } from "../../core/format.js";
import { useLoad } from "../../core/hooks.js";
import { termOf } from "../../core/terms.js";
import { Button } from "../../parts/basics.jsx";
import { Empty, Loaded } from "../../parts/states.jsx";

const STEP = 200;

/** Scrolls the tree, and not the page, to a link that is out of sight. */
function reveal(link) {
  const tree = link.closest(".tree");
  const below = link.getBoundingClientRect().top - tree.getBoundingClientRect().top;
  if (below < 0 || below > tree.clientHeight - 30) tree.scrollTop += below - tree.clientHeight / 2;
}

/** `way` lists the classes from this level down to the chosen one. */
function Branch({ of: { iri, label, children, instances, definition }, way, alone, ...tree }) {
  const onWay = way[0]?.iri === iri;
  const chosen = onWay && way.length === 1;
  const [open, setOpen] = useState(onWay || alone);
  const link = useRef(null);
  useLayoutEffect(() => void (onWay && setOpen(true)), [onWay, way.at(-1)?.iri]);
  useEffect(() => void (chosen && reveal(link.current)), [chosen]);
  return (
    <li>
      <div class="branch">
        {children ? (
          <Button
            kind="quiet mini"
            icon={ChevronRight}
            label={`The classes under ${label}`}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        ) : (
          <span class="leaf" />
        )}
        <a
          ref={link}
          class="clip"
          href={tree.addressOf?.(termOf(iri))}
          title={definition ?? iri}
          aria-current={chosen ? "true" : undefined}
        >
          {label}
        </a>
        {instances > 0 && (
          <span class="muted small" title={counted(instances, "instance")}>
            {compact(instances)}
          </span>
        )}
      </div>
      {open && children > 0 && <Level {...tree} parent={termOf(iri)} way={onWay ? way.slice(1) : []} />}
    </li>
  );
}

function Level({ parent, way, offset = 0, ...tree }) {
  const [more, setMore] = useState(false);
  const level = useLoad((signal) => tree.source(parent, offset, STEP, signal));
  function branches({ children, total }) {
    const left = total - offset - children.length;
    const further = way.length > 0 && !children.some(({ iri }) => iri === way[0].iri);
    if (!total)
      return <Empty icon={ListTree} title="No classes" actions={<Button href="/import">Load an ontology</Button>} />;
    return (
      <>
        <ul>
          {children.map((child) => (
            <Branch key={child.iri} of={child} way={way} alone={!parent && total === 1} {...tree} />
          ))}
        </ul>
        {left > 0 &&
          (more || further ? (
            <Level {...tree} parent={parent} way={further ? way : []} offset={offset + STEP} />
          ) : (
            <Button kind="quiet" onClick={() => setMore(true)}>
              {number(left)} more
            </Button>
          ))}
      </>
    );
  }
  return <Loaded of={level}>{branches}</Loaded>;
}

export const Tree = ({ way = [], ...tree }) => (
  <nav class="tree" aria-label="Class tree">
    <Level way={way} {...tree} />
  </nav>
);
