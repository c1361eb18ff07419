// A small graph in layers, as SVG whose nodes are ordinary links.
import dagre from "@dagrejs/dagre";
import { useId, useMemo } from "preact/hooks";
import { clipped } from "../core/format.js";
import { isResource, plainText, resourceAddress } from "../core/terms.js";

const [ROOMY, TIGHT, WIDEST] = [{ letters: 24, gap: 44 }, { letters: 15, gap: 26 }, 1150];

const ruler = document.createElement("canvas").getContext("2d");
await document.fonts.load('12px "Inter Variable"');

function widthOf(text, font) {
  ruler.font = `${font} "Inter Variable", sans-serif`;
  return ruler.measureText(text).width;
}

/** Up to `most` lines of about `length` characters, clipped at `longest`. */
export function wrapped(text, length, most, longest = length) {
  const lines = [""];
  for (const word of text.slice(0, 400).trim().split(/\s+/)) {
    const longer = `${lines.at(-1)} ${word}`.trim();
    if (longer.length > length && lines.at(-1) && lines.length < most) lines.push(word);
    else lines[lines.length - 1] = longer;
  }
  return lines.map((line) => clipped(line, longest));
}

function laidOut(nodes, edges, direction, { letters, gap }) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: direction, nodesep: 14, edgesep: 10, ranksep: gap, marginx: 3, marginy: 3 });
  const ids = new Map(nodes.map((node, at) => [node.id, `n${at}`]));
  for (const node of nodes) {
    const lines = wrapped(node.label, letters, Math.ceil(48 / letters), ROOMY.letters);
    const width = Math.max(widthOf(node.note ?? "", "11px"), ...lines.map((line) => widthOf(line, "540 12.5px"))) + 24;
    graph.setNode(ids.get(node.id), { of: node, lines, width, height: 16 + 15 * (lines.length + Boolean(node.note)) });
  }
  edges.forEach((edge, at) => {
    const text = clipped(edge.label, 26);
    const label = { of: edge, text, width: widthOf(text, "11px") + 4, height: 12, labelpos: "c" };
    graph.setEdge(ids.get(edge.source), ids.get(edge.target), label, `e${at}`);
  });
  dagre.layout(graph);
  return {
    ...graph.graph(),
    boxes: graph.nodes().map((id) => graph.node(id)),
    lines: graph.edges().map((id) => graph.edge(id)),
  };
}

/** A curve from the first point to the last that bends towards those between. */
function curve([first, ...rest]) {
  const bends = rest.slice(0, -1).map((point, at) => {
    const next = rest[at + 1];
    const end = at === rest.length - 2 ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 };
    return `Q${point.x},${point.y} ${end.x},${end.y}`;
  });
  return `M${first.x},${first.y} ${bends.join(" ")} L${rest.at(-1).x},${rest.at(-1).y}`;
}

function Box({ of: node, x, y, width, height, lines }) {
  const Tag = node.href ? "a" : "g";
  const top = y - height / 2 + 15.5;
  return (
    <Tag
      href={node.href}
      class={`node ${node.kind ?? ""}`}
      style={node.hue == null ? undefined : { "--tone": `var(--hue-${node.hue % 8})` }}
    >
      <title>{node.label}</title>
      <rect x={x - width / 2} y={y - height / 2} width={width} height={height} rx={node.href ? 10 : 3} />
      {lines.map((line, at) => (
        <text x={x} y={top + 15 * at}>
          {line}
        </text>
      ))}
      {node.note && (
        <text class="note" x={x} y={top + 15 * lines.length}>
          {node.note}
        </text>
      )}
    </Tag>
  );
}

/** Nodes are `{id, label, note, href, kind, hue}`, and edges `{source, target, label, title, weight, kind, reversed}`. */
export function Diagram({ nodes, edges, label, direction = innerWidth < 700 ? "TB" : "LR" }) {
  const arrow = useId();
  const { width, height, boxes, lines } = useMemo(() => {
    const roomy = laidOut(nodes, edges, direction, ROOMY);
    return roomy.width > WIDEST ? laidOut(nodes, edges, direction, TIGHT) : roomy;
  }, [JSON.stringify([nodes, edges, direction])]);
  // It shrinks to fit, but scrolls rather than become too small to read.
  const size = { width: `clamp(${width * 0.72}px, 100%, ${width * 1.1}px)` };
  return (
    <div class="diagram canvas scroll">
      <svg viewBox={`0 0 ${width} ${height}`} style={size} role="group" aria-label={label}>
        <marker
          id={arrow}
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto-start-reverse"
        >
          <path d="M0,0 L8,4 L0,8z" />
        </marker>
        {lines.map(({ of: edge, points, text, x, y }) => (
          <g class={`edge ${edge.kind ?? ""}`}>
            <title>{edge.title ?? edge.label}</title>
            <path
              d={curve(points)}
              stroke-width={edge.weight ?? 1.25}
              {...{ [edge.reversed ? "marker-start" : "marker-end"]: `url(#${arrow})` }}
            />
            <text x={x} y={y}>
              {text}
            </text>
          </g>
        ))}
        {boxes.map((box) => (
          <Box {...box} />
        ))}
      </svg>
    </div>
  );
}

/** Triples with their labels. With `start`, layers follow the distance from it, whichever way the links point. */
export function Subgraph({ triples: all, labels, matched: hits = [], start, label }) {
  // A name that a node already shows needs no node of its own.
  const isShown = ([s, , o]) => !isResource(o) && labels[s] === labels[o];
  const triples = all.filter((triple) => !isShown(triple));
  const matched = [...hits, ...all.filter((triple) => isShown(triple) && hits.includes(triple[2])).map(([s]) => s)];
  const terms = new Set([start, ...all.map(([s]) => s), ...triples.map(([, , o]) => o)].filter(Boolean));
  const order = [...terms].slice(0, 1);
  for (const term of order)
    order.push(
      ...new Set(
        triples
          .flatMap(([s, , o]) => (s === term ? [o] : o === term ? [s] : []))
          .filter((next) => !order.includes(next)),
      ),
    );
  const nodes = [...terms].map((term) => ({
    id: term,
    label: term.startsWith("_:") && labels[term] === term ? "(unnamed)" : (labels[term] ?? plainText(term)),
    href: isResource(term) ? resourceAddress(term) : undefined,
    kind: matched.includes(term) ? "matched" : isResource(term) ? "" : "value",
  }));
  const edges = triples.map(([s, p, o]) => {
    const reversed = Boolean(start) && order.indexOf(o) < order.indexOf(s);
    const [source, target] = reversed ? [o, s] : [s, o];
    return { source, target, reversed, label: labels[p] ?? plainText(p), kind: matched.includes(p) ? "matched" : "" };
  });
  return <Diagram nodes={nodes} edges={edges} label={label} />;
}
