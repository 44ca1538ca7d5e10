//! A person is never sent a message with nothing in it.

use crate::support::*;

#[test]
fn a_blank_message_is_refused_only_where_a_person_reads_it_and_the_action_is_to_dismiss() {
    for blank in ["", " \n\t", "\u{a0}\u{200b}\u{feff}\u{34f}"] {
        let rig = Rig::with(|rig| rig.chat.service.lock().needs_text = true);
        for (to, text) in [("chat", blank), ("hook", blank), ("chat", "0")] {
            rig.send(to, text).unwrap();
        }
        rig.poll();
        assert_eq!(rig.stored_jobs(), ["refused", "delivered", "delivered"]);
        assert_eq!(rig.chat.service.lock().attempts, ["0"]);
        let (problem, id) = (rig.status().problems.remove(0), rig.all_jobs().remove(0).id);
        assert_eq!(problem.cause, "The message is empty");
        assert_eq!(problem.action, Some(Action::Dismiss { id: id.clone() }));
        rig.dismiss(&[id]).unwrap();
        rig.assert_fine();
    }
}

#[test]
fn a_step_that_answered_nothing_is_named() {
    let rig = Rig::with(|rig| {
        rig.chat.service.lock().needs_text = true;
        rig.spec.rules[0].via = Some("agent".into());
    });
    rig.receive(&[" "]);
    assert_eq!((rig.stored_jobs(), rig.chat.attempts()), (vec!["delivered".into(), "refused".into()], 0));
    assert_eq!(rig.status().problems[0].cause, "The message is empty, as the step agent answered nothing");
}
