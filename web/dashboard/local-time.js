// Times as the operator's own clock shows them.

const MINUTE_MS = 60000;
const DAY_MS = 24 * 60 * MINUTE_MS;

export function zone() {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** @param {string | null} time */
export function when(time) {
  if (!time) return "";
  return new Date(time).toLocaleString(undefined, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    second: "2-digit",
    timeZoneName: "short",
  });
}

/** @param {number} instant */
function offsetMs(instant) {
  return -new Date(instant).getTimezoneOffset() * MINUTE_MS;
}

/**
 * @param {string | number} time
 * @returns {string} The value of a `datetime-local` input, to the minute.
 */
export function toWallClock(time) {
  const instant = new Date(time).getTime();
  return new Date(instant + offsetMs(instant)).toISOString().slice(0, "2000-01-01T00:00".length);
}

/**
 * Throws if the clocks change then, so that they never show this time, or show it twice.
 * @param {string} shown The value of a `datetime-local` input.
 */
export function fromWallClock(shown) {
  const asIfUtc = Date.parse(`${shown}Z`);
  if (Number.isNaN(asIfUtc)) throw new Error("needs a whole date and time");
  const offsets = new Set([offsetMs(asIfUtc - DAY_MS), offsetMs(asIfUtc + DAY_MS)]);
  const instants = [...offsets]
    .map((offset) => asIfUtc - offset)
    .filter((instant) => instant + offsetMs(instant) === asIfUtc);
  if (instants.length === 1) return new Date(instants[0]).toISOString();
  const trouble = instants.length
    ? `happens twice in ${zone()}, when the clocks go back`
    : `does not exist in ${zone()}, since the clocks go forward`;
  throw new Error(`this time ${trouble}. Choose an earlier or a later one`);
}
