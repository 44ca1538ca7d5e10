//! The copies of messages' files: when they are made, when they cannot be, and when they go.

mod rig;

use std::fs;
use std::path::PathBuf;

use self::rig::FileRig;
use crate::support::*;

const NO_COPIES: [PathBuf; 0] = [];

fn attached(files: &[(&str, &str)]) -> Result<Payload, Fault> {
    let file = |&(name, content): &(&str, &str)| Attached { name: name.into(), bytes: content.into() };
    Ok(Payload::Attachments(files.iter().map(file).collect()))
}

/// Takes no room on the disk.
fn sparse(path: PathBuf, size: u64) -> PathBuf {
    fs::File::create(&path).unwrap().set_len(size).unwrap();
    path
}

#[test]
fn a_waiting_job_outlives_its_original_and_a_restart_and_then_its_copy_goes() {
    let mut files = FileRig::started();
    files.post.service.always(Reply::Fail);
    fs::remove_file(files.receive_scan()).unwrap();
    files.restart();
    files.rig.pass(HOUR);
    assert_eq!((files.rig.job_states(), files.copies().len()), (vec![JobState::Retrying], 1));
    files.post.service.always(Reply::Accept);
    files.rig.pass(2 * HOUR);
    assert_eq!((files.arrived(), files.copies()), (vec!["scan.pdf page".to_owned()], vec![]));
    files.rig.assert_fine();
}

#[cfg(unix)]
#[test]
fn only_the_wanted_files_are_copied_privately_and_whatever_their_names() {
    use std::os::unix::fs::PermissionsExt;

    let files = FileRig::started();
    files.post.service.always(Reply::Fail);
    let listed = [("a.png", 1), ("../b.pdf", 1), ("c.pdf", 999)];
    files.receive("mail", &listed, attached(&[("a.png", "a"), ("../b.pdf", "b"), ("c.pdf", "c")]));
    let modes = files.copies().into_iter().map(|copy| copy.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600, 0o600]);
    files.post.service.always(Reply::Accept);
    files.rig.pass(HOUR);
    assert_eq!(files.arrived(), ["../b.pdf b", "c.pdf c"]);
}

#[test]
fn a_copy_that_was_cut_short_is_made_again() {
    let files = FileRig::started();
    files.post.service.always(Reply::Fail);
    files.receive_scan();
    fs::write(&files.copies()[0], "pa").unwrap();
    files.post.service.always(Reply::Accept);
    files.rig.pass(HOUR);
    assert_eq!(files.arrived(), ["scan.pdf page"]);
}

#[test]
fn a_file_that_cannot_be_had_refuses_its_message_until_it_is_back() {
    let past_source = FileRig::SOURCE_LIMIT;
    for (size, payload, cause) in [
        (4, Ok(Payload::Gone), "is gone"),
        (4, Ok(Payload::Nothing), "cannot give them"),
        (4, attached(&[("another.pdf", "page")]), "has changed"),
        (4, Err(Fault::past_payload_limit(past_source)), "limit of 2048 MB"),
        ((1 << 30) + 1, Ok(Payload::Gone), "limit of 1 GB"),
    ] {
        let files = FileRig::started();
        files.receive("mail", &[("a.pdf", size)], payload);
        assert_eq!((files.rig.stored_jobs(), files.post.service.attempts()), (vec!["refused".into()], 0));
        assert!(files.causes().contains(cause), "{}", files.causes());
        *files.source.payload.lock() = attached(&[("a.pdf", "page")]);
        files.rig.retry(&RetryTarget::All).unwrap();
        files.rig.poll();
        assert_eq!(files.arrived().len(), usize::from(size == 4), "{cause}");
    }
}

#[test]
fn a_source_that_is_down_makes_the_item_wait() {
    let files = FileRig::started();
    files.receive(
        "mail",
        &[("a.pdf", 4)],
        Err(Fault::new(FaultKind::Credentials, "Bad password", "Fix it.")),
    );
    assert!(files.causes().contains("Bad password"), "{}", files.causes());
    *files.source.payload.lock() = attached(&[("a.pdf", "page")]);
    files.rig.pass(HOUR);
    assert_eq!(files.arrived(), ["a.pdf page"]);
    files.rig.assert_fine();
}

#[test]
fn a_dismissed_job_keeps_its_copy_until_retention() {
    let files = FileRig::started();
    files.post.service.always(Reply::RefuseMessage);
    files.receive_scan();
    files.rig.dismiss(&[files.rig.all_jobs().remove(0).id]).unwrap();
    files.rig.jump(jiff::SignedDuration::from_hours(29 * 24));
    files.rig.pass(2 * HOUR);
    assert_eq!(files.copies().len(), 1);
    files.rig.jump(jiff::SignedDuration::from_hours(2 * 24));
    files.rig.pass(2 * HOUR);
    assert_eq!(files.copies(), NO_COPIES);
}

#[test]
fn send_keeps_its_files_while_the_queue_is_down_and_when_it_is_lost() {
    let mut files = FileRig::started();
    files.post.service.always(Reply::Fail);
    files.rig.fill_disk("queue.db");
    let note = files.write("note.txt", "words");
    let sent = files.send("post", None, &[&note]).unwrap();
    fs::remove_file(note).unwrap();
    files.rig.free_disk();
    files.rig.pass(MINUTE);
    assert_eq!(files.rig.stored_jobs(), ["retrying"]);
    files.rig.stop();
    files.rig.remove("queue.db");
    files.rig.start();
    files.rig.pass(MINUTE);
    assert_eq!(files.copies().len(), 1);
    files.post.service.always(Reply::Accept);
    files.rig.wait(files.rig.replay(&[sent.item])).unwrap();
    files.rig.pass(HOUR);
    assert_eq!((files.arrived(), files.copies()), (vec!["note.txt words".to_owned()], vec![]));
}

#[test]
fn send_saves_nothing_of_a_message_that_it_refuses() {
    let files = FileRig::started();
    let good = files.write("good.txt", "words");
    for (to, second, cause) in [
        ("post", files.rig.path("missing.txt"), "does not exist"),
        ("post", files.rig.path(""), "not an ordinary file"),
        ("post", PathBuf::from("relative.txt"), "not absolute"),
        ("post", sparse(files.rig.path("large.bin"), 1 << 30), "limit of 1 GB"),
        ("chat", good.clone(), "cannot carry files"),
    ] {
        let error = files.send(to, None, &[&good, &second]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!((files.rig.stored_items(), files.copies()), (vec![], vec![]));
}

#[test]
fn a_repeated_id_sends_nothing_to_the_same_destination() {
    let mut files = FileRig::started();
    let note = files.write("note.txt", "first");
    let first = files.send("post", Some("key"), &[&note]).unwrap();
    files.write("note.txt", "second");
    let elsewhere = files.send("other", Some("key"), &[&note]).unwrap();
    fs::remove_file(&note).unwrap();
    files.restart();
    for (to, earlier) in [("post", first), ("other", elsewhere)] {
        assert!(!earlier.repeated);
        assert_eq!(files.send(to, Some("key"), &[&note]).unwrap(), v2::Sent { repeated: true, ..earlier });
    }
    assert_eq!(files.arrived(), ["note.txt first", "note.txt second"]);
    assert_eq!(files.rig.stored_jobs(), ["delivered", "delivered"]);
}

#[test]
fn two_sends_of_one_id_at_once_make_one_message() {
    let files = FileRig::started();
    let paths = vec![files.write("note.txt", "words").display().to_string()];
    let outgoing =
        v2::Outgoing { to: "post".into(), id: Some("key".into()), files: paths, ..Default::default() };
    let send = async || files.rig.send_message(outgoing.clone()).await.unwrap().repeated;
    assert_eq!(files.rig.wait(async { tokio::join!(biased; send(), send()) }), (false, true));
    files.rig.poll();
    assert_eq!(files.arrived(), ["note.txt words"]);
}

#[test]
fn the_limit_on_all_copies_counts_those_of_an_earlier_run_until_they_go() {
    let mut files = FileRig::started();
    files.post.service.always(Reply::Fail);
    let note = files.write("note.txt", "words");
    files.send("post", None, &[&note]).unwrap();
    sparse(files.copies()[0].with_file_name("filler"), 10 << 30);
    files.restart();
    let error = files.send("post", None, &[&note]).unwrap_err().to_string();
    assert!(error.contains("limit of 10 GB"), "{error}");
    files.post.service.always(Reply::Accept);
    files.rig.pass(HOUR);
    files.send("post", None, &[&note]).unwrap();
    assert_eq!(files.arrived().len(), 2);
}

#[test]
fn copies_that_no_item_owns_go_and_other_files_stay() {
    let mut files = FileRig::started();
    for folder in ["files/i0123456789abcdef", "files/mine"] {
        fs::create_dir_all(files.rig.path(folder)).unwrap();
        files.write(&format!("{folder}/unfinished"), "half");
    }
    files.restart();
    files.rig.poll();
    assert_eq!(files.copies(), [files.rig.path("files/mine/unfinished")]);
}

#[cfg(unix)]
#[test]
fn copies_that_cannot_be_removed_are_a_problem_until_they_can() {
    let files = FileRig::started();
    files.post.service.always(Reply::RefuseMessage);
    files.receive_scan();
    files.rig.dismiss(&[files.rig.all_jobs().remove(0).id]).unwrap();
    fs::rename(files.rig.path("files"), files.rig.path("aside")).unwrap();
    let obstacle = files.write("files", "not a folder");
    files.rig.jump(jiff::SignedDuration::from_hours(31 * 24));
    files.rig.pass(2 * HOUR);
    assert_eq!(files.causes(), "Copies of files that are no longer needed cannot be removed\n");
    fs::remove_file(&obstacle).unwrap();
    fs::rename(files.rig.path("aside"), obstacle).unwrap();
    files.rig.recheck();
    files.rig.pass(5 * SECOND);
    assert_eq!(files.copies(), NO_COPIES);
    files.rig.assert_fine();
}
