// A graph that can be dragged, zoomed and expanded. Cytoscape is loaded only when one is shown.
import { Maximize, Network as Expand, ZoomIn, ZoomOut } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, inLanguage } from "../core/api.js";
import { clipped, counted } from "../core/format.js";
import { useAction } from "../core/hooks.js";
import { labelsOf } from "../core/labels.js";
import { session } from "../core/session.js";
import { isResource, resourceAddress, termOf } from "../core/terms.js";
import { Button, Select } from "../parts/basics.jsx";
import { Problem } from "../parts/states.jsx";

const [LINKS_A_STEP, MOST_IN_A_RING, HUES] = [5, 30, [0, 1, 3, 5, 4, 6, 7]];

async function library() {
  const [{ default: cytoscape }, { default: fcose }] = await Promise.all([
    import("cytoscape"),
    import("cytoscape-fcose"),
  ]);
  if (!cytoscape("layout", "fcose")) cytoscape.use(fcose);
  return cytoscape;
}

/** The canvas cannot read CSS variables, so they are resolved on an element. */
function styles(element) {
  const colour = (name) => ((element.style.color = `var(--${name})`), getComputedStyle(element).color);
  const text = {
    "font-family": "Inter Variable",
    "text-background-color": colour("card"),
    "text-background-opacity": 0.85,
    label: "data(label)",
  };
  return [
    {
      selector: "node",
      style: {
        ...text,
        width: 18,
        height: 18,
        "font-size": 12,
        color: colour("ink"),
        "background-color": colour("hue-0"),
        "text-valign": "bottom",
        "text-margin-y": 4,
        "text-wrap": "wrap",
        "text-max-width": 130,
      },
    },
    ...HUES.map((hue) => ({ selector: `node[hue = ${hue}]`, style: { "background-color": colour(`hue-${hue}`) } })),
    {
      selector: "node.value",
      style: {
        shape: "round-rectangle",
        width: 12,
        height: 12,
        "background-color": colour("edge"),
        color: colour("muted"),
      },
    },
    {
      selector: "node.expanded",
      style: { width: 28, height: 28, "background-color": colour("hue-2"), "font-weight": 600 },
    },
    {
      selector: "node:selected",
      style: { "outline-width": 3, "outline-offset": 2, "outline-color": colour("accent") },
    },
    {
      selector: "edge",
      style: {
        ...text,
        width: 1.2,
        "font-size": 10,
        color: colour("muted"),
        "line-color": colour("edge"),
        "target-arrow-color": colour("edge"),
        "target-arrow-shape": "triangle",
        "arrow-scale": 0.8,
        "curve-style": "bezier",
        "text-rotation": "autorotate",
      },
    },
  ];
}

function fit(view) {
  view.fit(undefined, 30);
  if (view.zoom() > 1.15) view.zoom(1.15).center();
}

/** One resource with its neighbours around it, on an ellipse that suits the canvas. */
function ring(view, centre) {
  const others = view.nodes().not(centre);
  const radius = Math.max(170, 11.5 * others.length);
  const stretch = Math.min(1.8, Math.max(0.8, view.width() / view.height()));
  centre.position({ x: 0, y: 0 });
  others.positions((_, at) => {
    const angle = (2 * Math.PI * (at + 0.25)) / others.length;
    return { x: stretch * radius * Math.cos(angle), y: radius * Math.sin(angle) };
  });
}

/** A node's colour is that of the property that brought it. */
async function add(view, triples, near) {
  const labels = await labelsOf(triples.flat());
  if (view.destroyed()) return;
  const properties = view.scratch("properties") ?? [];
  view.scratch("properties", properties);
  const place = (id, term, hue) => {
    if (view.hasElementWithId(id)) return;
    const angle = view.nodes().length * 2.4;
    const position = { x: (near?.x ?? 0) + 150 * Math.cos(angle), y: (near?.y ?? 0) + 150 * Math.sin(angle) };
    view.add({
      data: { id, hue, label: clipped(labels[term], 48) },
      classes: isResource(term) ? "" : "value",
      position,
    });
  };
  for (const [s, p, o] of triples) {
    const id = JSON.stringify([s, p, o]);
    const target = isResource(o) ? o : `value ${id}`;
    if (!properties.includes(p)) properties.push(p);
    const hue = HUES[properties.indexOf(p) % HUES.length];
    place(s, s, hue);
    place(target, o, hue);
    if (!view.hasElementWithId(id)) view.add({ data: { id, source: s, target, label: clipped(labels[p], 26) } });
  }
  const expanded = view.nodes(".expanded");
  if (!near && expanded.length === 1 && view.nodes().length <= MOST_IN_A_RING) ring(view, expanded);
  else
    view
      .layout({
        name: "fcose",
        quality: "proof",
        randomize: !near,
        animate: false,
        idealEdgeLength: 140,
        nodeRepulsion: 9000,
        nodeDimensionsIncludeLabels: true,
      })
      .run();
  fit(view);
}

/** Adds a node's next few links of each property. Returns whether it has more. */
async function expand(view, term) {
  const node = () => view.getElementById(term);
  const offset = node().data("offset") ?? 0;
  const { links, label } = await get("/api/describe", inLanguage({ iri: term, limit: LINKS_A_STEP, offset }));
  if (view.destroyed()) return false;
  const triples = links.flatMap(({ property, direction, values }) =>
    values
      .filter((value) => isResource(value.term))
      .map((value) =>
        direction === "out" ? [term, termOf(property.iri), value.term] : [value.term, termOf(property.iri), term],
      ),
  );
  const near = node().nonempty() && node().position();
  if (!near) view.add({ data: { id: term, label: clipped(label, 48) } });
  const more = links.some(({ total }) => total > offset + LINKS_A_STEP);
  node()
    .addClass("expanded")
    .data({ offset: offset + LINKS_A_STEP, finished: !more });
  await add(view, triples, near || undefined);
  return more;
}

/** Starts from `triples`, or from the links of the resource `around`. */
export function Network({ triples, around }) {
  const container = useRef(null);
  const [view, setView] = useState(null);
  const [chosen, setChosen] = useState(around ?? "");
  const { theme } = session.use();
  const grow = useAction((graph, term) => (term ? expand(graph, term) : add(graph, triples)));

  useEffect(() => {
    let graph, gone;
    library().then((cytoscape) => {
      if (gone) return;
      graph = cytoscape({ container: container.current, style: styles(container.current), minZoom: 0.1, maxZoom: 3 });
      graph.on("tap", "node", ({ target }) => setChosen(isResource(target.id()) ? target.id() : ""));
      graph.on("dbltap", "node", ({ target }) => isResource(target.id()) && grow.run(graph, target.id()));
      setView(graph);
      grow.run(graph, around);
    });
    return () => ((gone = true), graph?.destroy());
  }, [triples, around]);

  useEffect(() => {
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => view?.destroyed() === false && view.style(styles(container.current));
    scheme.onchange();
    return () => (scheme.onchange = null);
  }, [theme, view]);

  const nodes = view?.nodes().filter((node) => isResource(node.id())) ?? [];
  const options = nodes.map((node) => [node.id(), node.data("label")]).sort((a, b) => a[1].localeCompare(b[1]));
  const zoom = (factor) =>
    view.zoom({ level: view.zoom() * factor, renderedPosition: { x: view.width() / 2, y: view.height() / 2 } });
  function choose(term) {
    setChosen(term);
    view.nodes().unselect().getElementById(term).select();
  }
  return (
    <>
      <div
        class="network canvas"
        ref={container}
        role="img"
        aria-label="Graph view"
        aria-busy={!view || Boolean(grow.loading)}
      />
      <Problem error={grow.error} />
      <footer class="row">
        <Select
          aria-label="Chosen node"
          value={chosen}
          options={[["", "Choose a node"], ...options]}
          onValue={choose}
          style={{ maxWidth: "15rem" }}
        />
        <Button
          icon={Expand}
          disabled={!view || !chosen || grow.loading || view.getElementById(chosen).data("finished")}
          onClick={() => grow.run(view, chosen)}
        >
          Expand
        </Button>
        {chosen && chosen !== around && <Button href={resourceAddress(chosen)}>Open</Button>}
        <span class="muted small push">
          {counted(nodes.length, "resource")}
          <span class="wide-only">. Double-click one to expand it.</span>
        </span>
        <Button kind="quiet" icon={ZoomOut} label="Zoom out" onClick={() => zoom(0.8)} />
        <Button kind="quiet" icon={ZoomIn} label="Zoom in" onClick={() => zoom(1.25)} />
        <Button kind="quiet" icon={Maximize} label="Fit" onClick={() => fit(view)} />
      </footer>
    </>
  );
}
