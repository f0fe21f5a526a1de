// What the page's other scripts share: the data, the address, and ways to take things away.

const report = JSON.parse(document.getElementById("data").textContent);
const find = selector => document.querySelector(selector);
const isNarrow = () => innerWidth <= 600;

// Children that are strings become text, so no name is ever read as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = text => element("p", { className: "note" }, text);

// Separates the thousands of a number that is written out, and keeps its digits.
function grouped(number) {
  return String(number).replace(/^-?\d+/, whole => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

// The address holds the whole state of the page, so links, Back and reloading all work.
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function address(changes) {
  const entries = Object.entries({ ...state(), ...changes });
  return "#" + new URLSearchParams(entries.filter(([, value]) => value));
}

// A link that keeps whatever else the address holds when it is followed.
function link(text, changes) {
  const made = element("a", { href: address(changes) }, text);
  made.onpointerenter = made.onfocus = () => { made.href = address(changes); };
  made.onclick = () => {
    made.href = address(changes);
    document.getElementById(changes.section).scrollIntoView();
  };
  return made;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Prints these elements alone. The browser's "Save as PDF" keeps them as text and vectors.
function printAlone(elements, pageRule) {
  find("#excerpt").replaceChildren(element("style", {}, `@page { ${pageRule} }`), ...elements);
  addEventListener("afterprint", () => find("#excerpt").replaceChildren(), { once: true });
  print();
}

// One button for each format, from an object of the actions by their formats' names.
function takeButtons(what, actions) {
  const button = ([format, onclick]) => {
    const title = format === "PDF" ? `Print ${what} alone: choose "Save as PDF"` : `Download ${what} as ${format}`;
    return element("button", { type: "button", title, onclick }, format);
  };
  return element("div", { className: "screen" }, element("div", { className: "take" }, ...Object.entries(actions).map(button)));
}

// Rows of cells as CSV, in which a spreadsheet finds no formula.
function csv(rows) {
  const guarded = cell => /^[=+\-@\t\r']/.test(cell) && isNaN(cell) ? `'${cell}` : cell;
  return d3.csvFormatRows(rows.map(row => row.map(guarded))) + "\n";
}
