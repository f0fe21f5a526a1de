//! What goes into a paper: LaTeX, figures, the page, and comparisons.

use crate::sandbox::{Sandbox, assert_has, project};
use itertools::Itertools;
use serde_json::json;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

/// Text that means something in HTML, in LaTeX, and to the page's script.
const HOSTILE: &str = "[<b id=\"own\">&_%$#^~\\input{x}é";

/// Two groups of graphs, one of them with a hostile name, and a broken file.
fn results() -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, group) in ["plain", "plain", "plain", HOSTILE, HOSTILE]
        .iter()
        .enumerate()
    {
        let graph = sandbox.run(
            0,
            &format!("generate --nodes {} --seed {index}", 60 << index),
        );
        sandbox.write(
            &format!("in/{group}/{index}{}", group.replace("plain", "")),
            graph.out,
        );
    }
    sandbox.write("in/plain/broken", "4 2 </script><b>");
    sandbox.run(1, "run in -m optimal -m greedy --out out");
    sandbox.run(1, "report out --share");
    sandbox
}

#[test]
fn the_latex_tables_compile() {
    let sandbox = results();
    let inputs = "\\input{out/summary}\\par\\input{out/groups}";
    let paper = format!(
        "\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}{inputs}\\end{{document}}"
    );
    sandbox.write("paper.tex", paper);
    let mut latex = Command::new("pdflatex");
    latex.args(["-interaction=nonstopmode", "-halt-on-error", "paper.tex"]);
    let done = latex
        .current_dir(sandbox.path(""))
        .output()
        .expect("`make test` installs pdflatex");
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stdout)
    );
    assert_has(
        &sandbox.read("out/groups.tex"),
        "\\textbackslash{}input\\{x\\}",
    );
}

#[test]
fn the_summary_has_shifted_means_and_the_uncoalesced_share() {
    let sandbox = results();
    let runs = sandbox.table("out/runs.csv");
    let column = |name: &str| -> Vec<f64> {
        let greedy = runs
            .iter()
            .filter(|run| run["method"] == "greedy" && run["status"] == "feasible");
        greedy.map(|run| run[name].parse().unwrap()).collect()
    };
    let product: f64 = column("cost").iter().map(|cost| cost + 10.0).product();
    let share = 100.0 * column("cost").iter().sum::<f64>() / column("weight").iter().sum::<f64>();
    let row = &sandbox.table("out/summary.csv")[1];
    assert_eq!(row["sgm cost"], format!("{:.1}", product.powf(0.2) - 10.0));
    assert_eq!(row["uncoalesced %"], format!("{share:.2}"));
    let groups = sandbox.table("out/groups.csv");
    let plain = groups.iter().find(|row| row["group"] == "plain").unwrap();
    assert_eq!((&*plain["instances"], &*plain["all answer"]), ("4", "3"));
}

/// What the body of an async JavaScript function returns in Chromium, once the page is drawn.
fn in_browser(sandbox: &Sandbox, address: &str, actions: &str) -> String {
    let script = format!(
        "<script>
        const texts = selector => [...document.querySelectorAll(selector)].map(each => each.textContent);
        const column = field => texts(`#runs .tabulator-cell[tabulator-field='${{field}}']`);
        const settle = () => new Promise(done => setTimeout(done, 1000));
        ready.then(settle).then(async () => {{ {actions} }}).catch(String).then(result => {{
            document.documentElement.replaceChildren(`RESULT ${{result}} END`);
        }});
        </script>"
    );
    sandbox.write("page.html", sandbox.read("out/report.html") + &script);
    let mut browser = Command::new("chromium");
    browser
        .args("--headless --disable-gpu --disable-quic --no-first-run --disable-sync".split(' '));
    browser.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
        "--virtual-time-budget=30000",
    ]);
    browser.arg(format!(
        "--user-data-dir={}",
        sandbox.path("profile").display()
    ));
    // Chromium refuses to start as root with its sandbox.
    if sandbox.path("page.html").metadata().unwrap().uid() == 0 {
        browser.arg("--no-sandbox");
    }
    let done = browser
        .arg(format!(
            "file://{}#{address}",
            sandbox.path("page.html").display()
        ))
        .output()
        .expect("`make test` installs chromium");
    let page = String::from_utf8_lossy(&done.stdout);
    let (_, result) = page.rsplit_once("RESULT ").expect("the page is drawn");
    result.split(" END").next().unwrap().into()
}

#[test]
fn the_page_filters_and_sorts_by_its_address_and_keeps_names_as_text() {
    let sandbox = results();
    let actions = "
        const seen = [column('instance').map(name => name[0]).join(''), texts('#count')];
        const form = find('#filters');
        form.elements.group.value = 'plain';
        form.elements.group.dispatchEvent(new Event('input', { bubbles: true }));
        await settle();
        seen.push(column('instance').join(''), state().group);
        history.back();
        await settle();
        seen.push(column('instance').length, form.elements.group.selectedIndex);
        find('#runs .tabulator-cell a').click();
        await settle();
        seen.push(texts('#instance .screen th').join(' ').trim(), texts('#instance h2')[0].includes('<b id'));
        const fetched = performance.getEntriesByType('resource');
        return [...seen, texts('b').length, fetched.length, texts('#errors li').length, document.title].join('|');";
    assert_eq!(
        in_browser(&sandbox, "method=greedy&status=feasible&sort=size", actions),
        "43210|5 of 12 runs; method: greedy; status: feasible|210|plain|5|0|optimal greedy|true|0|0|2|out – regopt report"
    );
}

/// `picky` refuses `hard`, where `llvm` does worst. `big` is most of the cost, `open` has no proven
/// optimum, and `llvm` leaves the model on `big-2`.
fn misleading() -> Sandbox {
    let sandbox = Sandbox::new();
    let mut manifest: serde_json::Value = serde_json::from_str(
        &std::fs::read_to_string(project("tests/fixtures/format-1/manifest.json")).unwrap(),
    )
    .unwrap();
    manifest["methods"] = json!(["optimal", "llvm", "picky"]);
    manifest["instances"] = json!({"big": "", "big-2": "", "hard": "", "open": ""});
    sandbox.write("out/manifest.json", manifest.to_string());
    sandbox.write(
        "out/runs.csv",
        "instance,method,status,cost,bound,seconds,outside
big,optimal,optimal,9000,9000,2,
big,llvm,feasible,10100,,0.002,
big,picky,feasible,10500,,0.02,
big-2,optimal,optimal,1000,1000,2,
big-2,llvm,feasible,900,,0.002,a value in two registers
big-2,picky,feasible,1000,,0.02,
hard,optimal,optimal,10000,10000,2,
hard,llvm,feasible,14000,,0.002,
hard,picky,unsupported,,,0.02,
open,optimal,feasible,2000,1500,2,
open,llvm,feasible,4000,,0.002,
open,picky,feasible,2000,,0.02,
",
    );
    sandbox.run(0, "report out");
    sandbox
}

#[test]
fn every_format_says_what_qualifies_a_total() {
    let sandbox = misleading();
    for file in [
        "summary.md",
        "summary.csv",
        "summary.tex",
        "report.html",
        "figures/quality.svg",
    ] {
        let text = sandbox.read(&format!("out/{file}")).replace("\\%", "%");
        let shown = text
            .lines()
            .filter(|line| !line.starts_with('%'))
            .join("\n");
        assert_has(&shown, "Left out, since a method has no answer: hard.");
        assert_has(&shown, "big, is most of the total cost: 75.0% for optimal");
        assert_has(&shown, "llvm uses moves outside the model on 1 of");
        if !file.ends_with(".svg") {
            assert_has(&shown, "25.00% for llvm (on 3)");
            assert_has(&shown, "the optimum is not proven: open.");
        }
    }
    let summary = sandbox.table("out/summary.csv");
    let column = |name: &str| summary.iter().map(|row| &row[name]).join(" ");
    assert_eq!(column("total excess %"), "0.00 10.00 15.00");
    assert_eq!(column("above best %"), "0.00 25.00 12.50");
    assert_eq!(column("outside model"), "0 1 0");
    assert_eq!(
        sandbox.read("out/left-out.csv"),
        "instance,left out of,reason,best cost\n\
         hard,every total,picky: unsupported,10000\n\
         open,excess,no proven optimum,2000\n"
    );
    let compared = sandbox.run(0, "compare llvm picky --in out").out;
    assert_has(&compared, "has no answer: hard.");
    assert_has(&compared, "A uses moves outside the model on 1 of");
    let quality = sandbox.read("out/figures/quality.svg");
    for tick in ["0.01", "0.1", "1"] {
        assert_eq!(
            quality.lines().filter(|line| *line == tick).count(),
            1,
            "{tick}"
        );
    }
}

#[test]
fn the_page_shows_each_runs_standing_and_draws_the_tables_numbers() {
    let actions = "
        const seen = [column('instance'), column('excess'), column('excess %')].map(cells => cells.join(' '));
        location.hash = 'name=big';
        await settle();
        seen.push(column('instance').join(' '));
        location.hash = 'only=optimum+not+proven&method=optimal';
        await settle();
        seen.push(column('instance'), column('gap %'));
        const { series } = report.figures.find(figure => figure.name === 'quality').chart;
        return [...seen, series.map(({ points }) => points[0].y)].join('|');";
    assert_eq!(
        in_browser(&misleading(), "method=llvm&sort=excess", actions),
        "hard big big-2 open|4,000 1,100 -100 † –|40.00 12.22 -10.00 † –|big big big|open|25.00|0,25,12.5"
    );
}

/// A folder with one method on six graphs, whose rows are replaced by these costs and seconds.
fn invented(sandbox: &Sandbox, folder: &str, rows: [(u64, f64); 6]) {
    (0..6).for_each(|index| sandbox.write(&format!("in/g{index}"), format!("3 2  0 2 {index}")));
    sandbox.run(0, &format!("run in -m optimal --out {folder}"));
    let row =
        |(index, (cost, seconds))| format!("g{index},optimal,optimal,{cost},{cost},{seconds}\n");
    let rows: String = rows.into_iter().enumerate().map(row).collect();
    sandbox.write(
        &format!("{folder}/runs.csv"),
        format!("instance,method,status,cost,bound,seconds\n{rows}"),
    );
}

#[test]
fn compare_finds_the_speed_up_and_a_disagreement() {
    let sandbox = Sandbox::new();
    invented(&sandbox, "old", [(5, 4.0); 6]);
    invented(
        &sandbox,
        "new",
        [(5, 1.0), (5, 1.0), (5, 1.0), (5, 4.0), (5, 4.0), (5, 4.0)],
    );
    let printed = sandbox.run(0, "compare old new").out;
    assert_has(
        &printed,
        "Speed-up of B over A: 2.000 (geometric mean; 95% interval 1.260 to 3.175)",
    );
    assert_has(
        &printed.replace(' ', ""),
        "|timeby10%,wherebothanswer|0|3|3|",
    );

    invented(
        &sandbox,
        "wrong",
        [(5, 1.0), (5, 1.0), (6, 1.0), (5, 1.0), (5, 1.0), (5, 1.0)],
    );
    assert_has(
        &sandbox.run(1, "compare old wrong").out,
        "DISAGREEMENT on g2",
    );

    sandbox.write("in/g2", "3 2  1 2 9");
    sandbox.run(0, "run in -m optimal -m greedy --out changed");
    assert_has(
        &sandbox.run(0, "compare optimal greedy --in changed").out,
        "Both ran on 6 of 6",
    );
    assert_has(
        &sandbox.run(1, "compare old changed").out,
        "Both ran on 5 of 6",
    );
    assert_has(
        &sandbox.run(2, "compare optimal gredy --in changed").err,
        "did you mean `greedy`",
    );
}
