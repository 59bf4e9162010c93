//! No output is shared, lost or replaced unasked, and a command can be stopped in any phase.
#![cfg(unix)]

use crate::binary::Folder;

const ENDLESS: &str = "run --balls 100 --time 1e9";
/// Its set-up takes hours.
const JAMMING: &str = "run --balls 20000 --start jammed --threads 1";

fn is_locked(folder: &Folder, name: &str) -> bool {
    folder.path(name).metadata().is_ok_and(|file| file.len() > 0)
}

#[test]
fn of_two_jobs_with_one_output_the_second_is_refused_even_with_force() {
    for (flags, lock) in [
        ("--output o.csv", ".o.csv.lock"),
        ("--report r.html", ".r.html.lock"),
        ("--trace t.json", ".t.json.lock"),
        ("--tables t/u", "t/u/.blocks.csv.lock"),
    ] {
        let folder = Folder::new();
        folder.write("cage.toml", "[[body]]\nshape = 'cube'\ncount = 4\n");
        let first = folder.spawn(&format!("{ENDLESS} {flags}")).until(|| is_locked(&folder, lock));
        folder.run(&format!("run --balls 9 {flags} --force")).ends(2, &["another run is writing"]);
        if !flags.contains("tables") {
            folder.run(&format!("run cage.toml {flags} --force")).ends(2, &["another run is writing"]);
        }
        // A killed run's claim ends with it.
        drop(first);
        folder.run(&format!("run --balls 9 {flags}")).ends(0, &[]);
        assert!(!folder.path(lock).exists());
    }
}

#[test]
fn a_job_is_alone_from_before_its_set_up_and_a_signal_then_leaves_nothing() {
    let (folder, job) = (Folder::new(), format!("{JAMMING} --checkpoint c --trajectory t.xyz --continue"));
    let first = folder.spawn(&job).until(|| is_locked(&folder, ".t.xyz.lock"));
    folder.run(&job).ends(2, &["--checkpoint c", "another run is writing"]);
    first.signal("TERM").ends(75, &["during the set-up"]);
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn the_wall_limit_ends_a_set_up_and_a_job_that_would_resubmit_itself_for_ever_fails() {
    let folder = Folder::new();
    folder.run(&format!("{JAMMING} --wall-limit 0.1s --output o.csv --tables t/u")).ends(75, &["wall limit", "set-up"]);
    folder.run(&format!("{JAMMING} --wall-limit 0.1s --checkpoint c --continue")).ends(1, &["raise it"]);
    assert_eq!(folder.names(), [""; 0]);
}

#[test]
fn a_file_that_appears_during_a_run_is_left_alone_and_the_result_is_kept_beside_it() {
    let folder = Folder::new();
    let running = folder.spawn(&format!("{ENDLESS} --output o.csv --log l.csv")).until(|| is_locked(&folder, "l.csv"));
    folder.write("o.csv", "mine");
    running.signal("TERM").ends(1, &["another program has written o.csv", "o.csv.1"]);
    folder.run("run --balls 9 --output x.csv --checkpoint x.csv.partial").ends(2, &["the same file"]);
    assert!(folder.text("o.csv") == "mine" && folder.text("o.csv.1").lines().count() > 100);
}

#[test]
fn resuming_replaces_only_what_the_run_itself_left() {
    let cases =
        [("--balls 50", "--output", "o.csv"), ("--balls 50", "--report", "r.html"), ("cage.toml", "--output", "o.csv")];
    for (input, flag, name) in cases.into_iter().chain([("--balls 50", "--tables", "./blocks.csv")]) {
        let folder = Folder::new();
        folder.write("cage.toml", "[[body]]\nshape = 'cube'\ncount = 4\n");
        let job = format!("run {input} --checkpoint c {flag} {}", name.trim_end_matches("blocks.csv"));
        folder.json(&format!("{job} --time 1"));
        folder.json("resume c --time 2");
        folder.write(name, "mine");
        folder.run("resume c --time 3").ends(2, &["not as this run left it", "--force"]);
        folder.run(&format!("{job} --time 3 --continue")).ends(2, &["not as this run left it"]);
        assert_eq!(folder.text(name), "mine");
        folder.json("resume c --time 3 --force");
        folder.json("resume c --time 4");
    }
}

#[test]
fn stdout_is_shared_with_whatever_else_writes_to_it() {
    let folder = Folder::new();
    for flag in ["--output", "--events", "--log", "--trajectory"] {
        let line = format!("\"$W\" run --balls 20 --density 0.1 --time 9 --every 3 {flag}");
        let alone = folder.shell(&format!("{line} -")).ends(0, &[]).stdout.clone();
        folder
            .shell(&format!("{{ echo before; {line} - 2>/dev/null; echo after; }} > f; {line} /dev/fd/3 3>g >&3 2>&3"))
            .ends(0, &[]);
        assert_eq!(folder.text("f"), format!("before\n{alone}after\n"));
        assert!(alone.lines().all(|row| folder.text("g").contains(row)) && folder.text("g").contains("digest"));
    }
    folder.json("run --balls 20 --time 0 --output in.csv");
    assert_eq!(folder.run("convert in.csv -").ends(0, &["20 spheres"]).stdout, folder.text("in.csv"));
    assert!(!folder.path("-").exists());
}

#[test]
fn copies_that_srun_starts_inside_an_interactive_shell_are_refused_but_the_shell_is_not() {
    let (folder, place) = (Folder::new(), "SLURM_PTY_PORT=1 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID");
    folder.shell(&format!("{place}=2 \"$W\" run --balls 9")).ends(2, &["4 copies"]);
    folder.shell(&format!("{place}=0 \"$W\" run --balls 9")).ends(0, &[]);
}

/// Slurm signals the shell and the program alike, and ends the job once the shell has gone.
#[test]
fn the_manuals_job_script_outlives_a_sigterm_until_the_checkpoint_is_written() {
    let (folder, manual) = (Folder::new(), include_str!("../../docs/checkpoints.md"));
    let script = manual.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    folder.write(
        "job.sh",
        script.replace("warpball run", "sh -c 'echo $$ > pid; exec \"$W\" \"$@\"' - run").replace("sbatch", "echo"),
    );
    folder.write("scenario.toml", "balls = 2000\n");
    let slurm =
        "sh job.sh & while [ ! -s run.gsd ]; do sleep 0.05; done; kill -TERM $! $(cat pid); wait $!; cat summary.json";
    let outcome = folder.shell(slurm);
    assert!(outcome.stdout.contains("\"finished\":false"), "{outcome:?}");
}
