// Formats numbers, quantities and lists for display.

/** @param {number} value */
export function formatSigned(value) {
  return value > 0 ? `+${value}` : String(value).replace("-", "−");
}

/**
 * @param {number} count
 * @param {string} singular
 */
export function formatCount(count, singular, plural = `${singular}s`) {
  return `${count} ${count === 1 ? singular : plural}`;
}

/**
 * @param {string[]} items
 * @param {"conjunction" | "disjunction"} type
 */
export function formatList(items, type = "conjunction") {
  return new Intl.ListFormat("en-GB", { type }).format(items);
}

/** @param {string} text */
export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Formats a duration, rounded to the largest unit of which it has at least 2.
 * @param {number} seconds
 */
export function formatDuration(seconds) {
  if (seconds < 1) return formatCount(Number(seconds.toPrecision(1)), "second");
  const units = { year: 31_557_600, day: 86_400, hour: 3600, minute: 60 };
  if (seconds > 1000 * units.year) return "thousands of years";
  const [unit, unitSeconds] =
    Object.entries(units).find(([, unitSeconds]) => seconds >= 2 * unitSeconds) ?? [];
  return formatCount(Math.round(seconds / (unitSeconds ?? 1)), unit ?? "second");
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return bytes < 2 ** 30
    ? `${Math.ceil(bytes / 2 ** 20)} MiB`
    : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}
