import uPlot from "uplot";

const PALETTE = ["#1f77b4", "#e377c2", "#17becf", "#8c564b", "#bcbd22", "#393b79", "#2ca02c", "#7f7f7f"];
const AXIS = { stroke: "#5f6b7a", font: "11px system-ui, sans-serif", grid: { stroke: "#eef0f3", width: 1 } };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function clock(atMs) {
  return new Date(atMs).toISOString().slice(11, 16);
}

function dashed(context, color, from, to) {
  context.strokeStyle = color;
  context.beginPath();
  context.moveTo(...from);
  context.lineTo(...to);
  context.stroke();
}

/** Thresholds lie across the graph, and what happened stands on its time axis. */
function drawMarks(plot, thresholds, events) {
  const { ctx: context, bbox } = plot;
  const pixel = devicePixelRatio;
  const bottom = bbox.top + bbox.height;
  context.save();
  context.lineWidth = pixel;
  context.setLineDash([2 * pixel, 3 * pixel]);
  for (const { atMs, color, above } of events) {
    const x = plot.valToPos(atMs / 1000, "x", true);
    if (x < bbox.left || x > bbox.left + bbox.width) continue;
    dashed(context, `${color}99`, [x, bbox.top], [x, bottom]);
    context.fillStyle = color;
    // An action often shares its minute with the alarm that caused it, and would hide that mark.
    const [y, rise] = above ? [bbox.top, -7 * pixel] : [bottom, 7 * pixel];
    context.fill(new Path2D(`M${x} ${y} l${4 * pixel} ${rise} h${-8 * pixel} z`));
  }
  context.setLineDash([6 * pixel, 3 * pixel]);
  context.font = `${10 * pixel}px system-ui, sans-serif`;
  context.textBaseline = "bottom";
  for (const [position, { value, label, color }] of thresholds.entries()) {
    const y = plot.valToPos(value, "y", true);
    const isLeft = position % 2 === 1;
    dashed(context, color, [bbox.left, y], [bbox.left + bbox.width, y]);
    context.fillStyle = color;
    context.textAlign = isLeft ? "left" : "right";
    context.fillText(
      `${label} (${compact.format(value)})`,
      isLeft ? bbox.left + pixel : bbox.left + bbox.width,
      y - pixel,
    );
  }
  context.restore();
}

/** Draws one metric widget in `box`. `lines` holds the points of each of its series. */
export function drawGraph(box, { metrics, annotations }, lines, { startMs, endMs, events, onMoment }) {
  const times = Array.from({ length: (endMs - startMs) / 60_000 + 1 }, (_, minute) => startMs / 1000 + minute * 60);
  const thresholds = annotations?.horizontal ?? [];
  const drawn = metrics
    .map((series, position) => ({ ...series, ...lines[position] }))
    .filter(({ values }) => values.some((value) => value !== null));
  const columns = drawn.map(({ stepSeconds, values }) =>
    times.map((_, minute) => values[Math.floor((minute * 60) / stepSeconds)] ?? null),
  );
  const top = (highest) => 1.12 * (Math.max(highest ?? 0, ...thresholds.map(({ value }) => value)) || 1);
  const options = {
    width: box.clientWidth,
    height: box.clientHeight,
    tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    cursor: { y: false, sync: { key: "dashboard" } },
    padding: [9, 14, 0, 0],
    scales: { y: { range: (_plot, _lowest, highest) => [0, top(highest)] } },
    axes: [
      { ...AXIS, size: 28, values: (_plot, ticks) => ticks.map((seconds) => clock(seconds * 1000)) },
      { ...AXIS, size: 44, values: (_plot, ticks) => ticks.map(compact.format) },
    ],
    series: [
      {},
      ...drawn.map(({ label, color }, position) => ({
        label,
        stroke: color ?? PALETTE[position % PALETTE.length],
        width: 1.6,
        points: { size: 3 },
        value: (_plot, value) => (value === null ? "" : compact.format(value)),
      })),
    ],
    hooks: {
      draw: [(plot) => drawMarks(plot, thresholds, events)],
      setCursor: [({ cursor }) => cursor.idx !== null && onMoment(times[cursor.idx] * 1000)],
    },
  };
  const plot = new uPlot(options, [times, ...columns], box);
  const legendHeight = Math.min(box.querySelector(".u-legend").offsetHeight, box.clientHeight / 3);
  plot.setSize({ width: options.width, height: options.height - Math.max(legendHeight, 20) });
  box.classList.toggle("empty", drawn.length === 0);
  return plot;
}
