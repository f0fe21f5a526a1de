use crate::sandbox::{Sandbox, finish, project};
use crate::{TARGETS, kernels};
use regopt::allocate::check;
use regopt::llvm::Peer;

/// The count of LLVM's lines and the checker's cost are two independent sums.
#[test]
fn llvms_results_are_checked_or_named_as_outside() {
    let mut loads = 0;
    for target in TARGETS {
        for allocator in ["greedy", "basic", "pbqp"] {
            let peer = Peer::named(allocator).unwrap();
            let mut checked = 0;
            for module in kernels(target, None) {
                for index in 0..module.names().len() {
                    let answer = peer.cost(&module, index).unwrap();
                    assert_eq!(answer.allocation.is_some(), answer.outside.is_empty());

                    assert!(
                        !answer
                            .outside
                            .iter()
                            .any(|reason| reason.contains("checker")),
                        "{answer:?}"
                    );
                    if let Some(allocation) = answer.allocation {
                        let function = module.function(index).unwrap();
                        assert_eq!(
                            check(function, module.target(), &allocation),
                            Ok(answer.overhead)
                        );
                        checked += 1;
                        loads += answer.overhead.loads;
                    }
                }
            }
            assert!(checked >= 3, "{target} {allocator}: {checked}");
        }
    }
    assert!(loads > 0, "no result with spill code was translated");
}

#[test]
fn only_llvms_methods_are_peers() {
    assert!(Peer::named("fast").is_err());
}

#[test]
fn optimal_starts_from_a_kept_result_without_llvm() {
    let (sandbox, mut started) = (Sandbox::new(), 0);
    for module in kernels("i686", None) {
        let mut solve = sandbox.command("solve --json --trace --time-limit 0.2");
        solve.arg(project(module.file())).env("PATH", "");
        for (index, line) in finish(0, solve).out.lines().enumerate() {
            let row: serde_json::Value = serde_json::from_str(line).unwrap();
            let theirs = Peer::named("greedy").unwrap().cost(&module, index).unwrap();
            let start = format!(
                "start from the compiler's allocation: cost {}",
                theirs.overhead.total()
            );
            assert_eq!(
                row["trace"][0] == start,
                theirs.allocation.is_some(),
                "{row}"
            );
            if theirs.allocation.is_some() {
                assert!(row["cost"].as_u64().unwrap() <= theirs.overhead.total());
                started += 1;
            }
        }
    }
    assert!(started >= 3, "{started}");
}
