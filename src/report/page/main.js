// Builds the page, and keeps it in line with its address.

function showLinks() {
  const sections = [...document.querySelectorAll("section:not([hidden])")];
  find("nav").replaceChildren(...sections.map(({ id }) => link(id[0].toUpperCase() + id.slice(1), { section: id })));
}

async function start() {
  const grids = report.tables.map(showTable).map(table => new Promise(done => table.on("tableBuilt", done)));
  report.figures.map(showFigure).forEach(draw => draw());
  const [updateRuns] = await Promise.all([showRuns(), ...grids]);
  let section;
  const update = async () => {
    showInstance(state().instance);
    showLinks();
    await updateRuns();
    // Filtering and sorting must not move the table from under the pointer.
    const isInUse = state().section === "runs" && find("#runs").matches(":hover, :focus-within");
    const hasMoved = state().section !== section || section === "instance";
    section = state().section;
    if (hasMoved && !isInUse) document.getElementById(section)?.scrollIntoView();
  };
  addEventListener("hashchange", update);
  await update();
}

// Settles once everything is drawn.
const ready = start();
