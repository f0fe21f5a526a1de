// The runs: all of them in a table that filters and sorts, and those of one instance side by side.

// Printing more than this takes minutes. The page says when it stops short.
const MOST_PRINTED = 2000;
const LEADING = ["instance", "method", "seed", "status", "cost", "optimum", "excess", "excess %", "bound", "gap %", "seconds"];
const TRAILING = ["built_cost", "bytes", "evidence", "size", "peak_mib", "group", "outside", "message"];
const FILTERS = ["name", "method", "group", "status", "only"];
// These stay text even if every cell looks like a number.
const NAMES = new Set(["instance", "method", "group", "target", "message"]);

const runs = d3.csvParse(report.runs);
const runsOf = d3.group(runs, run => run.instance);
const leftOut = new Set(report.left_out);

const ONLY = {
  "above the optimum": run => run.excess > 0,
  "optimum not proven": run => run.optimum === "" && !runsOf.get(run.instance).some(other => other.status === "infeasible"),
  "left out of the totals": run => leftOut.has(run.instance),
  "outside the model": run => run.outside !== "",
};

const marked = field => run => grouped(run[field]) + (run.outside ? " †" : "");
const SHOW = {
  instance: run => link(run.instance, { instance: run.instance, section: "instance" }),
  cost: marked("cost"),
  excess: marked("excess"),
  "excess %": marked("excess %"),
};

function runColumn(field) {
  const isText = NAMES.has(field) || runs.some(run => isNaN(run[field]));
  const show = SHOW[field] ?? (field.endsWith("seconds") ? run => grouped(Number(run[field]).toFixed(6)) : undefined);
  return { field, title: field.replaceAll("_", " "), isText, isLabel: field === "instance" || field === "method", show };
}

// Whatever columns the runs fill, the most asked for first.
const isFilled = field => (field !== "seed" || report.seeds > 1) && runs.some(run => run[field]);
const filled = [...new Set([...LEADING, ...runs.columns])].filter(isFilled);
const allColumns = new Map(filled.map(field => [field, runColumn(field)]));
const runColumns = [...LEADING, ...TRAILING].flatMap(field => allColumns.get(field) ?? []);

// A whole name picks that instance, function or file alone. Anything else is a part of a name.
function instancesNamed(text) {
  const wanted = text.trim().toLowerCase();
  const tests = [name => name === wanted, name => name.split(/[:/ ]/).includes(wanted), name => name.includes(wanted)];
  const names = [...runsOf.keys()];
  const matches = tests.map(test => names.filter(name => test(name.toLowerCase())));
  return new Set(matches.find(found => found.length > 0));
}

function filtered({ name, only, ...choices }) {
  const named = name && instancesNamed(name);
  const tests = ["method", "group", "status"].filter(field => choices[field]).map(field => run => run[field] === choices[field]);
  if (named) tests.push(run => named.has(run.instance));
  if (Object.hasOwn(ONLY, only)) tests.push(ONLY[only]);
  return runs.filter(run => tests.every(test => test(run)));
}

function runsCsv(rows) {
  return csv([filled, ...rows.map(run => filled.map(field => run[field]))]);
}

// The columns on the screen as a `longtable`, which breaks across pages.
function runsLatex(rows) {
  const code = character => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const text = cell => cell === "" ? "--" : Array.from(cell, character => report.latex[character] ?? code(character)).join("");
  const line = cells => `${cells.map(text).join(" & ")} \\\\`;
  return [
    `\\begin{longtable}{${runColumns.map(column => column.isText ? "l" : "r").join("")}}`,
    "\\toprule", line(runColumns.map(column => column.title)), "\\midrule", "\\endhead",
    ...rows.map(run => line(runColumns.map(column => run[column.field]))),
    "\\bottomrule", "\\end{longtable}", "",
  ].join("\n");
}

// Builds the filters, and gives the function that brings them in line with the address.
function showFilters() {
  const form = find("#filters");
  const values = field => [...new Set(runs.map(run => run[field]))].filter(Boolean).sort();
  const choices = { method: report.methods, group: values("group"), status: values("status"), only: Object.keys(ONLY) };
  for (const [field, all] of Object.entries(choices)) {
    form.elements[field].append(new Option("all", ""), ...all.map(value => new Option(value, value)));
  }
  form.elements.group.parentElement.hidden = choices.group.length < 2;
  const apply = () => {
    typing = undefined;
    location.hash = address({ ...Object.fromEntries(new FormData(form)), section: "runs" });
  };
  let typing;
  form.oninput = event => {
    clearTimeout(typing);
    typing = setTimeout(apply, event.target.type === "search" ? 300 : 0);
  };
  form.onreset = () => { setTimeout(apply); };
  form.onsubmit = event => event.preventDefault();
  return () => {
    // While a key is still to be applied, the form is ahead of the address.
    if (typing) return;
    for (const field of FILTERS) form.elements[field].value = state()[field] ?? "";
  };
}

// Builds the table of runs, and gives the function that brings it in line with the address.
async function showRuns() {
  const updateFilters = showFilters();
  const filterText = () => FILTERS.filter(field => state()[field]).map(field => `; ${field}: ${state()[field]}`).join("");
  let [kept, shownFor] = [[], undefined];
  // The grid is given one page at a time, as a server would: it is slow to take 100,000 rows.
  const page = async (_url, _config, { page, size, sort: [sort] }) => {
    const wanted = filterText() + JSON.stringify(sort);
    if (wanted !== shownFor) {
      [kept, shownFor] = [filtered(state()), wanted];
      if (sort) {
        const compare = comparator(allColumns.get(sort.field), sort.dir);
        const sign = sort.dir === "asc" ? 1 : -1;
        kept.sort((a, b) => sign * compare(a[sort.field], b[sort.field]));
      }
    }
    find("#count").textContent = `${grouped(kept.length)} of ${grouped(runs.length)} runs${filterText()}`;
    return { last_page: Math.max(1, Math.ceil(kept.length / size)), data: kept.slice((page - 1) * size, page * size) };
  };
  const sortOf = ({ sort, order }) => runColumns.some(column => column.field === sort) ? [{ column: sort, dir: order === "asc" ? "asc" : "desc" }] : [];
  const table = grid(find("#runs .grid"), runColumns, undefined, {
    ajaxURL: "runs", ajaxRequestFunc: page, dataLoader: false,
    pagination: true, paginationMode: "remote", paginationSize: 25, paginationSizeSelector: [25, 100, 500], paginationButtonCount: 3,
    sortMode: "remote", columnHeaderSortMulti: false, initialSort: sortOf(state()),
    placeholder: "No run matches.",
  });
  await new Promise(done => table.on("tableBuilt", done));

  const sorted = () => table.getSorters().map(({ field, dir }) => ({ column: field, dir }));
  const isSortedAsAddress = () => JSON.stringify(sorted()) === JSON.stringify(sortOf(state()));
  table.on("headerClick", () => setTimeout(() => {
    const [sort] = sorted();
    if (!isSortedAsAddress()) location.hash = address({ sort: sort?.column, order: sort?.dir, section: "runs" });
  }));
  find("#runs .grid").after(takeButtons("these runs", {
    CSV: () => download("filtered-runs.csv", runsCsv(kept)),
    LaTeX: () => download("filtered-runs.tex", runsLatex(kept)),
  }));
  addEventListener("beforeprint", () => {
    const cut = kept.length > MOST_PRINTED ? [note(`Only the first ${grouped(MOST_PRINTED)} are printed. Filter them, or see runs.csv.`)] : [];
    find("#runs .paper").replaceChildren(...cut, ...paperTables(runColumns, kept.slice(0, MOST_PRINTED)));
  });

  let applied;
  return async () => {
    updateFilters();
    if (!isSortedAsAddress()) table.setSort(sortOf(state()));
    if (applied === filterText()) return;
    applied = filterText();
    await table.setPage(1);
  };
}

// One column for each run on the instance, and one row for each value that any of them has.
function showInstance(name) {
  const section = find("#instance");
  section.hidden = !runsOf.has(name);
  if (section.hidden) return;
  const own = d3.sort(runsOf.get(name), run => report.methods.indexOf(run.method), run => Number(run.seed));
  const title = run => report.seeds > 1 ? `${run.method}, seed ${run.seed}` : run.method;
  const values = [...allColumns.values()].filter(column => !column.isLabel && column.field !== "seed" && own.some(run => run[column.field]));
  const rows = values.map(column => ({ ...own.map(run => cellOf(run, column)), value: column.title }));
  const columns = [
    { title: "", field: "value", isLabel: true, isText: true },
    ...own.map((run, index) => ({ title: title(run), field: index, show: row => row[index] })),
  ];
  section.replaceChildren(
    element("h2", {}, `Instance ${name}`),
    leftOut.has(name) ? note("The totals leave it out, since a method has no answer.") : "",
    element("div", { className: "scroll screen" }, plainTable(columns, rows)),
    element("div", { className: "paper" }, ...paperTables(columns, rows)),
    takeButtons("this instance", {
      CSV: () => download("instance.csv", runsCsv(own)),
      PDF: () => printAlone([element("h2", {}, name), ...paperTables(columns, rows)], ""),
    }),
  );
}
