// Tables: a sortable grid for the screen, and plain ones for paper.
//
// A column is { title, field, isLabel, isText, show }. Labels name a row, and stay beside its
// numbers. `show(row)`, if there is one, gives a cell's text or element.

// What fits across a portrait page, in characters.
const PAPER_WIDTH = 95;

function cellOf(row, column) {
  const cell = row[column.field];
  if (cell === "") return column.isText ? "" : "–";
  return column.show?.(row) ?? (column.isText ? cell : grouped(cell));
}

// Empty cells come last in both directions.
function comparator({ isText }, direction) {
  const last = direction === "asc" ? 1 : -1;
  const compare = isText ? d3.ascending : (a, b) => a - b;
  return (a, b) => a === "" || b === "" ? last * ((a === "") - (b === "")) : compare(a, b);
}

function grid(place, columns, rows, options) {
  const labels = columns.filter(column => column.isLabel).length;
  const labelWidth = isNarrow() ? Math.min(130, 200 / labels) : 300;
  const definition = column => ({
    field: column.field,
    title: column.title,
    titleFormatter: () => element("span", {}, column.title.replace(/ (?!%)/, "\n")),
    formatter: cell => element("span", {}, cellOf(cell.getData(), column)),
    sorter: (a, b, rowA, rowB, _, direction) => comparator(column, direction)(a, b),
    headerSortStartingDir: column.isText ? "asc" : "desc",
    frozen: column.isLabel,
    ...(column.isText
      ? { cssClass: "text", variableHeight: true, maxWidth: column.isLabel ? labelWidth : 420 }
      : { hozAlign: "right", headerHozAlign: "right" }),
  });
  return new Tabulator(place, {
    data: rows,
    columns: columns.map(definition),
    layout: "fitData",
    renderVertical: "basic",
    nestedFieldSeparator: false,
    columnDefaults: { resizable: false },
    ...options,
  });
}

function plainTable(columns, rows) {
  const cell = (tag, column, content) => element(tag, { className: column.isText ? "text" : "" }, content);
  const line = cells => element("tr", {}, ...cells);
  const head = line(columns.map(column => cell("th", column, column.title)));
  const body = rows.map(row => line(columns.map(column => cell("td", column, cellOf(row, column)))));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
}

// As many tables as it takes to fit the paper's width, each with the labels and the rows
// that have a value in it.
function paperTables(columns, rows) {
  const width = column => {
    const cells = d3.max(rows, row => String(row[column.field]).length) ?? 0;
    const title = d3.max(column.title.split(/[ -]/), word => word.length);
    return 2 + Math.max(title, column.isText ? Math.min(cells, 18) : cells * 1.3);
  };
  const labels = columns.filter(column => column.isLabel);
  const parts = [];
  let room = 0;
  for (const column of columns.filter(column => !column.isLabel)) {
    if (width(column) > room) {
      parts.push([...labels]);
      room = PAPER_WIDTH - d3.sum(labels, width);
    }
    parts.at(-1).push(column);
    room -= width(column);
  }
  const hasValue = part => row => part.some(column => !column.isLabel && row[column.field] !== "");
  return parts.map(part => plainTable(part, rows.filter(hasValue(part))));
}

// Fills the section of one of the report's tables.
function showTable({ name, labels, rows: [header, ...body], notes, csv, latex }) {
  const columns = header.map((title, index) => ({ title, field: String(index), isLabel: index < labels, isText: index < labels }));
  const rows = body.map(row => ({ ...row }));
  const summary = report.tables[0];
  const unsaid = notes.filter(line => name === summary.name || !summary.notes.includes(line));
  const place = element("div", { className: "screen" });
  document.getElementById(name).append(
    place,
    element("div", { className: "paper" }, ...paperTables(columns, rows)),
    takeButtons(`the ${name} table`, {
      CSV: () => download(`${name}.csv`, csv),
      LaTeX: () => download(`${name}.tex`, latex),
      PDF: () => printAlone([...paperTables(columns, rows), ...notes.map(note)], ""),
    }),
    element("div", { className: unsaid.length > 20 && name !== summary.name ? "long" : "" }, ...unsaid.map(note)),
  );
  return grid(place, columns, rows, { pagination: rows.length > 50, paginationSize: 50 });
}
