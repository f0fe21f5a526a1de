//! `regopt report`, on a stored folder of format 1 that must keep opening.

use crate::sandbox::{Sandbox, assert_has, project};

fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["manifest.json", "runs.csv"] {
        let bytes = std::fs::read(project("tests/fixtures/format-1").join(name)).unwrap();
        sandbox.write(&format!("out/{name}"), bytes);
    }
    sandbox
}

/// Optimum and first fit's cost: 5 and 7, 10 and 30, 0 and 4; the fourth graph is uncolorable.
#[test]
fn totals_cover_the_instances_that_every_method_answered() {
    let sandbox = stored();
    let printed = sandbox.run(0, "report out");
    assert_has(&printed.out, "the 3 of 4 instances");
    assert_has(&printed.out, "leaves out the 1 whose optimum is 0");
    let summary = sandbox.read("out/summary.csv");
    assert_has(&summary, "\noptimal,3,4,15,0.00,0.00,15,");
    assert_has(&summary, "\nfirst-fit,3,0,41,173.33,120.00,,");
}

#[test]
fn an_edited_table_that_cannot_be_right_is_refused() {
    for (old, new, reason) in [
        ("optimal,5,5", "optimal,5,4", "the bound is not the cost"),
        ("optimal,5,5", "optimal,5.5,5", "column `cost`"),
        ("001,", "1,", "not in the manifest"),
        ("002,", "001,", "a second row"),
        (",", "|", "separated by commas"),
    ] {
        let sandbox = stored();
        sandbox.write(
            "out/runs.csv",
            sandbox.read("out/runs.csv").replace(old, new),
        );
        assert_has(&sandbox.run(2, "report out").err, reason);
    }
}

#[test]
fn a_later_format_is_refused() {
    let sandbox = stored();
    sandbox.write("out/manifest.json", r#"{"format": 1000}"#);
    assert_has(&sandbox.run(2, "report out").err, "needs a newer regopt");
}

#[test]
fn the_page_is_named_after_the_experiment() {
    let sandbox = Sandbox::new();
    sandbox.write("a<b.toml", "instances = ['rivals']\nmethods = ['greedy']");
    sandbox.run(0, "run a<b.toml -o from-file");
    sandbox.run(0, "merge from-file -o merged");
    sandbox.run(0, "run rivals -m greedy -o from-flags");
    for (folder, title) in [("merged", "a&lt;b"), ("from-flags", "from-flags")] {
        sandbox.run(0, &format!("report {folder}"));
        let page = sandbox.read(&format!("{folder}/report.html"));
        assert!(page.contains(&format!("<h1>{title}</h1>")), "{folder}");
    }
}
