// The figures, drawn to the window's width. Paper and downloads get the SVG files themselves.

// The colors and markers of chart.rs, so that a method looks the same in both.
const COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000", "#56b4e9"];
const MARKERS = ["circle", "triangle", "times", "circle"];

const colorOf = ({ style }) => COLORS[style % COLORS.length];
const hasLines = chart => chart.kind === "Steps" || chart.kind === "Lines";
const rounded = value => Number.isInteger(value) ? grouped(value) : d3.format(",.4~r")(value);

function markers(series, points, r) {
  const marker = series.style % MARKERS.length;
  const paint = marker < 2 ? { fill: colorOf(series) } : { stroke: colorOf(series) };
  return Plot.dot(points, { x: "x", y: "y", r, symbol: MARKERS[marker], ...paint });
}

function line(series, points, curve) {
  const strokeDasharray = series.style < COLORS.length ? null : "6 4";
  return Plot.line(points, { x: "x", y: "y", curve, stroke: colorOf(series), strokeWidth: 2, strokeDasharray });
}

function seriesMarks(chart, series, right) {
  const { points } = series;
  if (!hasLines(chart)) return markers(series, points, chart.kind === "Points" ? 6 : 3);
  const stride = Math.ceil(points.length / 6);
  const marked = markers(series, points.filter((_, index) => (points.length - 1 - index) % stride === 0), 4);
  if (chart.kind === "Lines") return [line(series, points, "linear"), marked];
  return [line(series, [...points, { x: right, y: points.at(-1).y }], "step-after"), marked];
}

function legend(chart) {
  const entry = series => {
    const at = x => ({ x, y: 0 });
    const marks = [hasLines(chart) ? line(series, [at(0), at(2)]) : null, markers(series, [at(1)], 4)];
    const sample = Plot.plot({ width: 34, height: 14, margin: 0, axis: null, x: { domain: [0, 2] }, marks });
    return element("span", {}, sample, " ", series.label);
  };
  return element("div", { className: "legend" }, ...chart.series.map(entry));
}

// The range and the ticks of the SVG file, with fewer ticks if they would be under `spacing` pixels apart.
function axis({ is_logarithmic, range, ticks }, length, spacing) {
  if (!is_logarithmic) return { domain: range };
  const decades = ticks.filter(tick => tick.toExponential(3).startsWith("1.000"));
  const kept = ticks.length * spacing > length && decades.length > 2 ? decades : ticks;
  const stride = Math.ceil(kept.length * spacing / length);
  return { type: "log", domain: range, ticks: kept.filter((_, index) => index % stride === 0) };
}

function plot({ chart, scales }, width) {
  const height = Math.min(380, Math.max(280, 0.6 * width));
  const points = chart.series.flatMap(series => series.points.map(point => ({ ...point, label: series.label })));
  const isScatter = chart.kind === "Scatter";
  const names = chart.x_axis.Named;
  const x = { ...axis(scales[0], width - 80, 42), ...(names && { ticks: [...names.keys()] }) };
  const y = axis(scales[1], height, 24);
  const title = point => [point.instance, point.label, `${chart.x_label}: ${names?.[point.x] ?? rounded(point.x)}`, `${chart.y_label}: ${rounded(point.y)}`].filter(Boolean).join("\n");
  const drawn = Plot.plot({
    width, height, marginLeft: 62, marginTop: 28, marginBottom: 42,
    ariaLabel: chart.title,
    style: { fontSize: "12px", overflow: "visible" },
    x: { ...x, label: chart.x_label },
    y: { ...y, label: chart.y_label },
    marks: [
      Plot.gridX({ ticks: x.ticks }),
      Plot.gridY({ ticks: y.ticks }),
      Plot.axisX({ ticks: x.ticks, text: names ? at => names[at] : tickText }),
      Plot.axisY({ ticks: y.ticks, text: tickText }),
      isScatter ? Plot.line(x.domain.map(end => [end, end]), { stroke: "gray" }) : null,
      chart.series.map(series => seriesMarks(chart, series, x.domain[1])),
      Plot.tip(points, Plot.pointer({ x: "x", y: "y", title, lineWidth: Math.min(40, width / 16) })),
    ],
  });
  // A finger's first touch shows the values, so only a mouse follows the point at once.
  drawn.addEventListener("click", event => {
    const instance = drawn.value?.instance;
    if (instance && event.pointerType !== "touch") link("", { instance, section: "instance" }).click();
  });
  return drawn;
}

function tickText(value) {
  return Math.abs(value) >= 1e4 ? d3.format("~s")(value) : d3.format(",~g")(value);
}

function svgOf(figure) {
  return new DOMParser().parseFromString(figure.svg, "image/svg+xml").documentElement;
}

function printFigure(figure) {
  const svg = svgOf(figure);
  printAlone([svg], `size: ${svg.getAttribute("width")}px ${Number(svg.getAttribute("height")) + 2}px; margin: 0`);
}

function showFigure(figure) {
  const { chart, name } = figure;
  const place = element("div", {});
  const rows = () => chart.series.flatMap(({ label, points }) => points.map(point => [label, point.instance, point.x, point.y]));
  find(".figures").append(element("figure", { id: `figure-${name}` },
    element("div", { className: "screen" }, element("h3", {}, chart.title), place, legend(chart)),
    element("div", { className: "paper" }, svgOf(figure)),
    element("figcaption", {}, note(figure.caption), element("div", { className: "screen" }, ...chart.notes.map(note))),
    takeButtons(`the figure ${name}`, {
      SVG: () => download(`${name}.svg`, figure.svg),
      PDF: () => printFigure(figure),
      CSV: () => download(`${name}.csv`, csv([["series", "instance", chart.x_label, chart.y_label], ...rows()])),
    }),
  ));
  let width = 0;
  const draw = () => {
    if (place.clientWidth === 0 || place.clientWidth === width) return;
    width = place.clientWidth;
    place.replaceChildren(plot(figure, width));
  };
  addEventListener("resize", draw);
  return draw;
}
