// Numbers and words as they are shown.

export const number = (value, digits = 2) =>
  value == null ? "–" : value.toLocaleString("en", { maximumFractionDigits: digits });
export const compact = (value) => value.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1).trimEnd()}…` : text);
/** As many whole sentences as fit, or else the start of the first. */
export function opening(text, most) {
  if (text.length <= most) return text;
  const ends = [...text.slice(0, most).matchAll(/[\p{Ll}\d)"”]{4}[.!?](?= \p{Lu})/gu)];
  return ends.length ? text.slice(0, ends.at(-1).index + ends.at(-1)[0].length) : clipped(text, most);
}
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** An interval whose missing bounds are open. */
export function interval(low, high, unit) {
  if (low == null && high == null) return "";
  const range =
    low === high
      ? number(low)
      : low == null
        ? `up to ${number(high)}`
        : high == null
          ? `${number(low)} or more`
          : `${number(low)} to ${number(high)}`;
  return unit ? `${range} ${unit}` : range;
}

/** A file's text, saved as UTF-8, as UTF-16 with its mark, or else as Windows saves Western text. */
export async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
