//! Finding, weighing and ending all the processes below this one.

use crate::core::process::{checked, status_mib};
use std::io;

/// Makes this process the parent of any descendant whose own parent ends.
pub(super) fn adopt_orphans() -> io::Result<()> {
    // On a kernel without this file, `descendants` would find none.
    std::fs::metadata("/proc/thread-self/children")?;
    // SAFETY: the call takes plain numbers.
    checked(unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) })
}

fn descendants() -> Vec<libc::pid_t> {
    let (mut found, mut parents) = (Vec::new(), vec![std::process::id() as libc::pid_t]);
    while let Some(parent) = parents.pop() {
        let threads = std::fs::read_dir(format!("/proc/{parent}/task"));
        for thread in threads.into_iter().flatten().flatten() {
            let list = std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            for child in list.split(' ').flat_map(str::parse::<libc::pid_t>) {
                found.push(child);
                parents.push(child);
            }
        }
    }
    found
}

/// The resident memory of all this process's descendants.
pub(super) fn descendants_mib() -> f64 {
    let status = |pid| std::fs::read_to_string(format!("/proc/{pid}/status"));
    let each = descendants().into_iter().flat_map(status);
    let sum: f64 = each.filter_map(|text| status_mib(&text, "VmRSS")).sum();
    (sum * 10.0).round() / 10.0
}

/// Kills and waits until no child is left, as descendants can fork while they are being listed.
pub(super) fn kill_descendants() {
    loop {
        for pid in descendants() {
            // SAFETY: the call takes plain numbers.
            unsafe { libc::kill(pid, libc::SIGKILL) };
        }
        // SAFETY: a null pointer asks for no status.
        match unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) } {
            ..0 => return,
            0 => std::thread::sleep(std::time::Duration::from_millis(1)),
            _ => {}
        }
    }
}

/// The processor time of the descendants that have been waited for.
pub(super) fn children_cpu_seconds() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    // After the name come 13 other fields, then user and system time in hundredths of a second.
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks = fields.skip(13).take(2).flat_map(str::parse::<f64>);
    ticks.sum::<f64>() / 100.0
}
