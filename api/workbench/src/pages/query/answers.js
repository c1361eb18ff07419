// Running a query, and reading only as much of its answer as a page can show.
import { post, request } from "../../core/api.js";

export const MOST_ROWS = 10_000;

async function firstLines(response, most) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const lines = [""];
  while (lines.length <= most + 1) {
    const { value, done } = await reader.read();
    if (done) return lines.slice(0, lines.at(-1) ? undefined : -1);
    for (const line of (lines.pop() + value).split("\n")) lines.push(line);
  }
  reader.cancel();
  return lines.slice(0, most + 1);
}

/** `{kind, columns, rows, more, seconds}` with rows of terms, or `{kind, truth}`. An update is never run here. */
export async function answer(asked, signal) {
  const { kind } = await post("/api/query/syntax", { text: asked.query }, signal);
  if (kind === "update" || kind === null) return { kind };
  const started = performance.now();
  const format = { select: "tsv", ask: "json" }[kind] ?? "nt";
  const response = await request("/api/query", { body: { ...asked, format }, signal });
  if (kind === "ask") return { kind, truth: (await response.json()).boolean };
  const lines = await firstLines(response, MOST_ROWS + 1);
  const columns =
    kind === "select"
      ? lines
          .shift()
          .split("\t")
          .map((name) => name.slice(1))
      : ["subject", "predicate", "object"];
  const split =
    kind === "select" ? (line) => line.split("\t") : (line) => line.match(/^(\S+) (\S+) (.*) \.$/s).slice(1);
  return {
    kind,
    asked,
    columns,
    rows: lines.slice(0, MOST_ROWS).map(split),
    more: lines.length > MOST_ROWS,
    seconds: (performance.now() - started) / 1000,
  };
}
