//! A full disk, a folder that cannot be written, a killed worker and a bad download lose nothing.

use crate::sandbox::{RIVALS, Sandbox, assert_has, capped, finish, wait_until};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The command on a disk that is full once a file has so many bytes.
fn with_room(mut command: Command, bytes: u64) -> Command {
    // SAFETY: `signal` may be called after a fork. With it ignored, a write fails as on a full disk.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Ok(())
        });
    }
    capped(command, &[(libc::RLIMIT_FSIZE, bytes)])
}

/// The command without root's right to write anywhere.
fn unprivileged(mut command: Command) -> Command {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    // SAFETY: the call takes plain numbers. It fails for a plain user, who lacks the right anyway.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        });
    }
    command
}

#[test]
fn a_batch_on_a_full_disk_keeps_whole_rows_and_resumes() {
    let sandbox = Sandbox::new();
    sandbox.write("set/g", RIVALS);
    let seeds: Vec<_> = (0..60).map(|seed| seed.to_string()).collect();
    let batch = format!("run set -m greedy -j 2 --seeds {} -o", seeds.join(","));
    sandbox.run(0, &format!("{batch} roomy"));
    // The manifest does not fit, and then the rows do not.
    for bytes in [100, 3000, 4000] {
        let command = with_room(sandbox.command(&format!("{batch} out")), bytes);
        assert_has(&finish(1, command).err, "cannot write out/");
        let rows = sandbox.read("out/runs.csv");
        assert!(bytes == 100 || rows.ends_with('\n'), "{rows}");
    }
    let kept = sandbox.read("out/runs.csv");
    sandbox.run(0, &format!("{batch} out"));
    assert!(sandbox.read("out/runs.csv").starts_with(&kept));
    assert_eq!(sandbox.contents("out"), sandbox.contents("roomy"));
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    for (arguments, file) in [
        ("solve rivals", "kept/old.sol"),
        ("export rivals", "kept/old.lp"),
        ("generate", "kept/old"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, "old");
        let command = sandbox.command(&format!("{arguments} -o {file}"));
        let printed = finish(1, with_room(command, 5));
        assert_has(&printed.err, &format!("cannot write {file}"));
        assert_eq!(sandbox.read(file), "old");
        assert_eq!(sandbox.path("kept").read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_full_disk_under_standard_output_is_a_failure() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("generate");
    command.stdout(fs::File::create(sandbox.path("graph")).unwrap());
    assert_has(&finish(1, with_room(command, 5)).err, "cannot write");
}

#[test]
fn a_folder_that_cannot_be_written_is_named_and_unchanged() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "run rivals -o out");
    let before = sandbox.contents("out");
    let allow = |mode| fs::set_permissions(sandbox.path("out"), Permissions::from_mode(mode));
    allow(0o555).unwrap();
    for arguments in [
        "run rivals -o out",
        "run rivals -o out/inner",
        "merge out -o out/inner",
        "report out",
        "solve rivals -o out/sol",
    ] {
        let printed = finish(1, unprivileged(sandbox.command(arguments)));
        assert_has(&printed.err, "cannot write out/");
        assert_has(&printed.err, "Permission denied");
    }
    allow(0o755).unwrap();
    assert_eq!(sandbox.contents("out"), before);
}

#[test]
fn batches_that_start_together_store_each_run_once() {
    let sandbox = Sandbox::new();
    let batch = "run rivals --seeds 1,2,3,4 -o";
    let start = |_| {
        let mut command = sandbox.command(&format!("{batch} out"));
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        command.spawn().unwrap()
    };
    for child in [(); 4].map(start) {
        let output = child.wait_with_output().unwrap();
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            assert_has(&message, "another regopt is writing");
        }
    }
    sandbox.run(0, &format!("{batch} alone"));
    assert_eq!(sandbox.contents("out"), sandbox.contents("alone"));
}

#[test]
fn a_killed_worker_costs_one_row() {
    let sandbox = Sandbox::with_plugins();
    let mut command = sandbox.command("run rivals -m hanging -m optimal -j 1 -o out");
    command.env("HANG", "pid");
    std::thread::scope(|scope| {
        scope.spawn(|| assert_has(&finish(1, command).err, "SIGKILL"));
        wait_until("the worker hangs", || sandbox.read("pid").ends_with('\n'));
        let worker = sandbox.read("pid").trim().parse().unwrap();
        // SAFETY: the call takes plain numbers, and the process is a child of this test's child.
        assert_eq!(unsafe { libc::kill(worker, libc::SIGKILL) }, 0);
    });
    assert_eq!(
        sandbox.outcomes(),
        ["rivals hanging error", "rivals optimal optimal 5"]
    );
}

#[test]
fn a_bad_download_unpacks_nothing() {
    let sandbox = Sandbox::new();
    for (status, reason) in [(200, "not the pinned"), (404, "404")] {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let mut command = sandbox.command(&format!("fetch --from http://{}", server.server_addr()));
        command.env("NO_PROXY", "*");
        std::thread::scope(|scope| {
            scope.spawn(|| assert_has(&finish(1, command).err, reason));
            let request = server.recv_timeout(Duration::from_secs(30)).unwrap();
            let page = tiny_http::Response::from_string("<html>Please sign in</html>");
            request
                .unwrap()
                .respond(page.with_status_code(status))
                .unwrap();
        });
        assert!(!sandbox.path("instances").exists());
    }
}

#[test]
fn a_file_that_changes_under_a_batch_gives_no_number() {
    for (script, status, outcome) in [
        ("echo 0 2 1 >>rivals", 1, "rivals optimal error"),
        ("touch -d 2001-01-01 rivals", 0, "rivals optimal optimal 5"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("edit.sh", script);
        let experiment = "instances = ['rivals']\nmethods = ['command:run=sh edit.sh', 'optimal']";
        sandbox.write("e.toml", experiment);
        let printed = sandbox.run(status, "run e.toml -j 1 -o out");
        assert_eq!(sandbox.outcomes()[1], outcome);
        assert_eq!(printed.err.contains("the file changed"), status == 1);
        let solution = sandbox.path("out/solutions/optimal/rivals.sol");
        assert_eq!(solution.exists(), status == 0);
    }
}
