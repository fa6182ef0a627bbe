// A sale's report: its totals, and charts of its timeline.
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { duration, money } from "./words.js";

/** @import {Activity, Report} from "./types.js" */

const HEIGHT = 100;
/** In steps, so that the first second of a sale is not one huge bar. */
const LEAST_WIDTH = 20;
const BAR_WIDTH = 0.85;
/** @type {[Activity, string][]} */
const CHARTS = [
  ["claims", "Claims"],
  ["units_ordered", "Units ordered"],
  ["units_paid", "Units paid"],
];

/**
 * @param {Report} report
 * @param {[Activity, string]} chart
 */
function chart({ timeline, step_seconds }, [activity, title]) {
  const values = timeline.map((step) => step[activity]);
  const peak = Math.max(...values);
  const width = Math.max(values.length, LEAST_WIDTH);
  const bars = values.map((value, x) => {
    const height = (HEIGHT * value) / (peak || 1);
    const tip = h("title", {}, `${when(timeline[x].at)}: ${value.toLocaleString()}`);
    return h("rect", { x, y: HEIGHT - height, width: BAR_WIDTH, height }, tip);
  });
  const picture = { viewBox: `0 0 ${width} ${HEIGHT}`, preserveAspectRatio: "none" };
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, h("strong", {}, title), `, at most ${peak.toLocaleString()} in a bar`),
    h("svg", Object.assign(picture, { "aria-hidden": "true" }), ...bars),
    h("small", {}, `${duration(width * step_seconds)} from ${when(timeline[0].at)}`),
  );
}

/** @param {number | null} seconds */
export function timeToSellOut(seconds) {
  return seconds === null ? "–" : duration(seconds);
}

/** @param {Report} report */
export function drawReport(report) {
  const { totals, currency, timeline, step_seconds, not_counted } = report;
  const figures = Object.entries({
    "Buyers who came": totals.came.toLocaleString(),
    "Turned away": totals.turned_away.toLocaleString(),
    "Sold out after": timeToSellOut(totals.seconds_to_sell_out),
    "Units unpaid": totals.reserved.toLocaleString(),
    "Units paid": totals.paid.toLocaleString(),
    "Units expired": totals.expired.toLocaleString(),
    Revenue: money(totals.revenue, currency),
  }).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
  const charts = timeline.length ? CHARTS.map((each) => chart(report, each)) : [];
  return [
    h("dl", { class: "figures" }, ...figures),
    h("div", { class: "charts" }, ...charts),
    h(
      "p",
      {},
      charts.length ? `Each bar is ${duration(step_seconds)}.` : "Nobody has claimed yet.",
    ),
    h(
      "details",
      {},
      h("summary", {}, "What this cannot count"),
      h("p", {}, "Buyers who were turned away are estimated, within 5%. These are left out:"),
      h("ul", {}, ...not_counted.map((text) => h("li", {}, text))),
    ),
  ];
}
