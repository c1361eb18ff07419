// Themes as bubbles, drawn together by the links between them.
import { forceCollide, forceLink, forceSimulation, forceX, forceY } from "d3-force";
import { useMemo } from "preact/hooks";
import { compact, counted } from "../core/format.js";
import { wrapped } from "./Diagram.jsx";

const isWordy = (label) => !/^[\da-f-]{16,}$/i.test(label);

function laidOut(themes, bridges) {
  const largest = Math.max(...themes.map(({ size }) => size));
  const nodes = themes.map((theme) => ({ ...theme, radius: 42 + 46 * Math.sqrt(theme.size / largest) }));
  const byNumber = new Map(nodes.map((node) => [node.theme, node]));
  const shown = bridges.filter(({ left, right }) => byNumber.has(left) && byNumber.has(right));
  const strongest = shown.sort((a, b) => b.links - a.links).slice(0, 2 * nodes.length);
  const links = strongest.map(({ left, right, links: count }) => ({
    source: byNumber.get(left),
    target: byNumber.get(right),
    count,
    share: count / strongest[0].links,
  }));
  const [across, down] = innerWidth < 700 ? [0.16, 0.02] : [0.04, 0.09];
  forceSimulation(nodes)
    .force(
      "links",
      forceLink(links)
        .distance(({ source, target }) => source.radius + target.radius + 40)
        .strength(({ share }) => 0.03 + 0.2 * share),
    )
    .force("apart", forceCollide(({ radius }) => radius + 13).iterations(3))
    .force("x", forceX().strength(across))
    .force("y", forceY().strength(down))
    .stop()
    .tick(300)
    .force("links", null) // strong links would leave the bubbles overlapping
    .alpha(0.05)
    .tick(100);
  const extent = (axis, least) => {
    const [low, high] = [-1, 1].map(
      (sign) => sign * Math.max(...nodes.map((node) => sign * node[axis] + node.radius + 20)),
    );
    const length = Math.max(least, high - low);
    return [(low + high - length) / 2, length];
  };
  const [[left, width], [top, height]] = [extent("x", Math.min(700, innerWidth)), extent("y", 320)];
  return { nodes, links, box: `${left} ${top} ${width} ${height}` };
}

export function ThemeMap({ themes, bridges, chosen, addressOf }) {
  const { nodes, links, box } = useMemo(() => laidOut(themes, bridges), [bridges, themes.length]);
  return (
    <svg class="map canvas" viewBox={box} role="group" aria-label="Map of themes">
      {links.map(({ source, target, count, share }) => (
        <line
          x1={source.x}
          y1={source.y}
          x2={target.x}
          y2={target.y}
          stroke-width={1 + 5 * Math.sqrt(share)}
          class={[source.theme, target.theme].includes(chosen) ? "near" : ""}
        >
          <title>{counted(count, "link")}</title>
        </line>
      ))}
      {nodes.map(({ theme, label, central, size, x, y, radius }, at) => {
        const lines = wrapped(
          [...new Set(central.map((one) => one.label))].filter(isWordy).join(", ") || label,
          Math.round(radius / 4.4),
          radius > 55 ? 3 : 2,
        );
        const top = y - 8 * lines.length;
        return (
          <a
            href={addressOf(theme)}
            aria-current={theme === chosen ? "true" : undefined}
            style={{ "--tone": `var(--hue-${at % 8})` }}
          >
            <title>{label}</title>
            <circle cx={x} cy={y} r={radius} />
            {lines.map((line, row) => (
              <text x={x} y={top + 16 * row}>
                {line}
              </text>
            ))}
            <text class="note" x={x} y={top + 16 * lines.length + 2}>
              {compact(size)}
            </text>
          </a>
        );
      })}
    </svg>
  );
}
