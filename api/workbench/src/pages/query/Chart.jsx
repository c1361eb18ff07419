// Bars for categories, and a line where the other axis is a number or a date.
import { ChartBar } from "lucide";
import { compact, number } from "../../core/format.js";
import { setParams } from "../../core/router.js";
import { isResource, literal, numberOf } from "../../core/terms.js";
import { Select } from "../../parts/basics.jsx";
import { Empty } from "../../parts/states.jsx";
import { Term } from "../../parts/Term.jsx";

const [MOST_BARS, MOST_DOTS] = [50, 300];
const [WIDTH, HEIGHT, MARGIN] = [900, 340, 50];

const timeOf = (term) =>
  (term &&
    !isResource(term) &&
    /#(date|dateTime|gYear|gYearMonth)$/.test(literal(term).datatype) &&
    Date.parse(literal(term).text)) ||
  null;

function Bars({ pairs }) {
  const shown = pairs.slice(0, MOST_BARS);
  const [low, high] = [Math.min, Math.max].map((pick) => pick(0, ...shown.map(([, value]) => value)));
  const share = (value) => `${(100 * value) / (high - low || 1)}%`;
  return (
    <div class="bars padded" role="group" aria-label="Bar chart">
      {shown.map(([term, value]) => (
        <>
          <span class="clip">
            <Term term={term} />
          </span>
          <div>
            <div class="bar" style={{ width: share(Math.abs(value)), marginLeft: share(Math.min(0, value) - low) }} />
          </div>
          <span class="number">{number(value)}</span>
        </>
      ))}
    </div>
  );
}

/** An axis over some values: where each is drawn, and round values to mark. */
function axis(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || 1) / 6;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(
    values.every(Number.isInteger) ? 1 : 0,
    unit * [1, 2, 5, 10].find((times) => times * unit >= rough),
  );
  const first = Math.ceil(low / step);
  const ticks = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
  return [(value) => from + ((to - from) * (value - low)) / (high - low || 1), ticks];
}

function Line({ points, name }) {
  const [x, across] = axis(
    points.map(([a]) => a),
    MARGIN,
    WIDTH - MARGIN,
  );
  const [y, up] = axis([0, ...points.map(([, b]) => b)], HEIGHT - 35, 20);
  return (
    <svg class="plot" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Line chart">
      {up.map((value) => (
        <>
          <line x1={MARGIN} x2={WIDTH - MARGIN} y1={y(value)} y2={y(value)} />
          <text x={MARGIN - 8} y={y(value) + 4} text-anchor="end">
            {Math.abs(value) < 1000 ? +value.toPrecision(6) : compact(value)}
          </text>
        </>
      ))}
      {across.map((value) => (
        <text x={x(value)} y={HEIGHT - 14} text-anchor="middle">
          {name(value)}
        </text>
      ))}
      <polyline points={points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ")} />
      {points.length <= MOST_DOTS &&
        points.map(([a, b]) => (
          <circle cx={x(a)} cy={y(b)} r="3">
            <title>{`${name(a)}: ${number(b)}`}</title>
          </circle>
        ))}
    </svg>
  );
}

export function Chart({ columns, rows, params }) {
  const all = (name, read) => {
    const cells = rows.map((row) => row[columns.indexOf(name)]).filter(Boolean);
    return cells.length > 0 && cells.every((cell) => read(cell) !== null);
  };
  const numeric = columns.filter((name) => all(name, numberOf));
  if (!numeric.length)
    return (
      <Empty icon={ChartBar} title="Nothing to chart">
        A chart needs a column of numbers, such as a COUNT.
      </Empty>
    );
  const isFull = (name) => rows.every((row) => row[columns.indexOf(name)]);
  const y = numeric.includes(params.get("y")) ? params.get("y") : (numeric.findLast(isFull) ?? numeric.at(-1));
  const x = columns.includes(params.get("x")) ? params.get("x") : (columns.find((name) => name !== y) ?? y);
  const pairs = rows
    .map((row) => [row[columns.indexOf(x)], numberOf(row[columns.indexOf(y)])])
    .filter(([, value]) => value !== null);
  const position = pairs.length > 2 && x !== y && [numberOf, timeOf].find((read) => all(x, read));
  const name =
    position === timeOf
      ? (time) => new Date(time).toISOString().slice(0, 10)
      : (value) => String(+value.toPrecision(6));
  const choose = (axis, value, names) => (
    <Select
      aria-label={axis === "y" ? "Values" : "Against"}
      value={value}
      options={names.map((one) => [one, `?${one}`])}
      onValue={(one) => setParams({ [axis]: one })}
    />
  );
  return (
    <>
      {position ? (
        <Line
          name={name}
          points={pairs
            .filter(([term]) => term)
            .map(([term, value]) => [position(term), value])
            .sort((a, b) => a[0] - b[0])}
        />
      ) : (
        <Bars pairs={pairs} />
      )}
      <footer class="row muted">
        {choose("y", y, numeric)} against {choose("x", x, columns)}
        {!position && pairs.length > MOST_BARS && <span class="push small">The first {MOST_BARS} rows</span>}
      </footer>
    </>
  );
}
