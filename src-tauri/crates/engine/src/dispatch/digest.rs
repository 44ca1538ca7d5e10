//! Makes one message of the entries that a rule has gathered.

use super::senders::{self, Permission};
use crate::next_jobs::{JobMaker, rule_for};
use crate::rules::{MOST_DIGEST_ITEMS, Rule, Subject, digest_content, is_too_large};
use crate::state::{Core, Shared, log};
use crate::store::Commit;
use crate::store::queue::{self, Job, NewJob, Stage, destinations, digests, events, moves};
use crate::time_slice::TimeSlice;
use crate::{Content, Error, Fault, Item, ItemRef, Plan, guard, ids};

/// Past either of these the rest goes in a further message, so that memory and each commit stay small.
const MOST_BYTES_READ: usize = 8 << 20;
const MOST_BYTES_SENT: usize = 2 << 20;

/// The entries that are due together.
#[derive(Default)]
struct Gathered {
    entries: Vec<Job>,
    /// One for each of `entries`.
    items: Vec<Item>,
    /// Their senders have left the allowlist.
    strangers: Vec<Job>,
    /// They cannot go into a digest, for this reason.
    refused: Vec<(Job, Fault)>,
}

/// A digest that is not stored yet.
struct Draft {
    /// It holds the first so many entries.
    count: usize,
    /// With its title only.
    item: Item,
    job: NewJob,
}

pub(super) async fn close(shared: &Shared, name: &str) -> Result<(), Error> {
    let (plan, epoch, now, due, key) = {
        let core = shared.look();
        let (due, number) = core.queue.read(|db| {
            let first = destinations::first_due(db, name, Stage::Gathered)?;
            let due = first.map(|first| digests::due_with(db, &first, core.now(), MOST_DIGEST_ITEMS));
            Ok((due.transpose()?.unwrap_or_default(), digests::next_number(db)?))
        })?;
        (core.plan.clone(), core.epoch(), core.now(), due, number.to_string())
    };
    let mut gathered = read_items(shared, due).await?;
    let mut draft = None;
    if let Some(first) = gathered.entries.first().cloned() {
        let (plan, items) = (plan.clone(), std::mem::take(&mut gathered.items));
        let item = Item { id: ids::item(&first.id, &key), received: now.stamp(), ..Item::default() };
        match guard::caught(guard::off_thread(move || write_digest(&plan, &first, item, &items)))
            .await
            .flatten()
        {
            Ok(written) => draft = Some(written),
            Err(fault) => {
                gathered.refused.extend(gathered.entries.drain(..).map(|entry| (entry, fault.clone())))
            }
        }
    }
    shared.change(|core| match core.is_current(epoch, &plan) {
        true => store(core, &gathered, draft, key),
        // The digest is still due, and is made again by the new configuration.
        false => Ok(()),
    })
}

async fn read_items(shared: &Shared, due: Vec<Job>) -> Result<Gathered, Error> {
    let (mut gathered, mut bytes, mut slice) = (Gathered::default(), 0, TimeSlice::begin());
    for entry in due {
        if bytes >= MOST_BYTES_READ {
            break;
        }
        slice.yield_if_over().await;
        let core = shared.look();
        let event = core.queue.read(|db| events::get(db, entry.event))?;
        if let Some(damage) = entry.damage.as_ref().or(event.damage.as_ref()) {
            gathered.refused.push((entry.clone(), Job::unreadable(damage)));
        } else if senders::permission(&core.sources, &event) == Permission::Refused {
            gathered.strangers.push(entry);
        } else {
            bytes += event.item.content.text.as_ref().map_or(0, String::len);
            gathered.entries.push(entry);
            gathered.items.push(event.item);
        }
    }
    Ok(gathered)
}

/// Halves the digest until its message can be rendered and is small enough.
fn write_digest(plan: &Plan, first: &Job, mut item: Item, items: &[Item]) -> Result<Draft, Fault> {
    let is_first_destination = |rule: &Rule| match rule.definition.via.first() {
        Some(step) => *step == first.destination,
        None => rule.branch(first.branch).is_some_and(|branch| branch.to.contains(&first.destination)),
    };
    let rule = rule_for(plan, first, is_first_destination).map_err(|error| Job::unreadable(&error))?;
    let mut count = items.len();
    item.source = items.first().map(|item| item.source.clone()).unwrap_or_default();
    loop {
        item.content = digest_content(rule.name(), &items[..count]);
        let (job, is_too_large) = first_job(plan, &rule, first, &item)?;
        if !is_too_large || count == 1 {
            item.content = Content { title: item.content.title, ..Content::default() };
            return Ok(Draft { count, item, job });
        }
        count = count.div_ceil(2);
    }
}

/// The digest's step or message, and whether fewer entries should go into it.
fn first_job(plan: &Plan, rule: &Rule, first: &Job, digest: &Item) -> Result<(NewJob, bool), Fault> {
    let subject = Subject::new(digest);
    let maker = JobMaker { plan, rule, subject: &subject };
    let (job, error) = match (rule.definition.via.is_empty(), rule.branch(first.branch)) {
        (false, _) => (maker.step(&first.destination), None),
        (true, Some(branch)) => match branch.message(&subject) {
            Ok(message) => (maker.message(branch, &first.destination, Some(message)), None),
            Err(error) => (maker.message(branch, &first.destination, None), Some(error)),
        },
        (true, None) => return Err(Job::unreadable("its rule has no such branch")),
    };
    let bytes = job.message.as_ref().map_or(0, |it| it.text.len() + it.html.as_ref().map_or(0, String::len));
    Ok((job, bytes > MOST_BYTES_SENT || error.is_some_and(|error| is_too_large(&error))))
}

/// Synced, so that a digest that was sent is never made again with other entries.
fn store(core: &mut Core, gathered: &Gathered, draft: Option<Draft>, key: String) -> Result<(), Error> {
    let now = core.now();
    core.queue.write(Commit::Synced, |db| {
        let refused = gathered.refused.iter().map(|(entry, _)| entry);
        for entry in gathered.entries.iter().chain(&gathered.strangers).chain(refused) {
            // A person has dismissed it meanwhile, so the digest is made again.
            if queue::reread_unfinished(db, entry)?.is_none_or(|stored| stored.stage != Stage::Gathered) {
                return Ok(());
            }
        }
        gathered.strangers.iter().try_for_each(|entry| senders::drop_job(db, entry, now))?;
        for (entry, fault) in &gathered.refused {
            moves::refuse_unsent(db, entry, fault, now)?;
            log::refusal(entry, fault);
        }
        let Some(Draft { count, item, job }) = draft else { return Ok(()) };
        let digest = events::insert(db, None, &item, &ItemRef { key, locator: None })?;
        job.insert(db, digest, now)?;
        gathered.entries[..count].iter().try_for_each(|entry| digests::carry(db, entry, digest, now))
    })
}

/// Adds the entries' items to a digest's own, without holding up the thread.
pub(super) async fn whole_item(shared: &Shared, digest: i64, item: Item) -> Result<Item, Error> {
    let entries = shared.look().queue.read(|db| digests::entries(db, digest))?;
    let (mut items, mut slice) = (Vec::new(), TimeSlice::begin());
    for entry in entries {
        slice.yield_if_over().await;
        items.push(shared.look().queue.read(|db| events::get(db, entry.event))?.item);
    }
    Ok(guard::off_thread(move || digests::with_items(item, &items)).await)
}
