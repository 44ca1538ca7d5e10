//! The ways in which an entry can be like an earlier one, and what each of them proves.

use super::facets::Facet::{self, AnyLink, Date, Id, Link, Path, Text, Title};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Old,
    /// Probably old, for it has these things in common with an earlier entry.
    Guess(&'static str),
}

/// What the whole download shows of how the feed behaves.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    pub has_several_entries: bool,
    /// It has shown two ids at once, so its id is not a constant.
    pub has_distinct_ids: bool,
    /// In each case, some entry has kept its own since it was last seen.
    pub keeps_ids: bool,
    pub keeps_links: bool,
    pub keeps_dates: bool,
    /// Every entry is dated with the time of the download.
    pub invents_dates: bool,
    /// It has several entries, and all have one date.
    pub has_one_date: bool,
}

/// What is known of one entry before it is compared.
pub struct Evidence {
    pub feed: Habits,
    pub has_title: bool,
    pub has_date: bool,
    pub has_time_of_day: bool,
    pub has_text: bool,
    /// It has an id of its own that was never seen.
    pub has_new_id: bool,
    pub has_new_link: bool,
    pub has_known_link: bool,
}

impl Evidence {
    /// Its address is new in a feed whose other entries have kept theirs.
    fn stands_out(&self) -> bool {
        (self.has_new_id && self.feed.keeps_ids) || (self.has_new_link && self.feed.keeps_links)
    }

    fn has_own_link(&self) -> bool {
        self.has_new_link || self.has_known_link
    }

    fn has_words(&self) -> bool {
        self.has_title || self.has_text
    }

    fn is_trusted_id(&self) -> bool {
        self.feed.has_distinct_ids
    }
}

pub struct Likeness {
    /// What the entry has in common with an earlier one.
    pub facets: &'static [Facet],
    /// `None` when that proves nothing.
    pub verdict: fn(&Evidence) -> Option<Verdict>,
}

const fn like(facets: &'static [Facet], verdict: fn(&Evidence) -> Option<Verdict>) -> Likeness {
    Likeness { facets, verdict }
}

fn old_if(holds: bool) -> Option<Verdict> {
    holds.then_some(Verdict::Old)
}

fn guess_if(holds: bool, common: &'static str) -> Option<Verdict> {
    holds.then_some(Verdict::Guess(common))
}

/// The strongest first. An entry that has none of them is new.
pub const LIKENESSES: &[Likeness] = &[
    // An edit.
    like(&[Id, Link, Title], |_| Some(Verdict::Old)),
    like(&[Id, Link, Date], |it| old_if(it.is_trusted_id() && it.has_date)),
    like(&[Id, Link, Text], |it| old_if(it.is_trusted_id() && it.has_text)),
    // The link has changed, and perhaps the text.
    like(&[Id, Title, Date, Text], |it| old_if(it.has_words() && (it.is_trusted_id() || it.has_date))),
    like(&[Id, Title, Date], |it| old_if(it.is_trusted_id() && it.has_title)),
    like(&[Id, Path, Title], |it| old_if(it.is_trusted_id() && it.has_own_link())),
    like(&[Id, Path, Date], |it| old_if(it.is_trusted_id() && it.has_own_link() && it.has_date)),
    // The id has changed, and perhaps the link.
    like(&[Path, Title, Date, Text], |it| match it.has_words() && !it.stands_out() {
        true if it.has_date && ((it.has_title && it.has_text) || it.has_known_link) => Some(Verdict::Old),
        true if it.has_known_link && it.feed.has_several_entries => Some(Verdict::Old),
        is_alike => guess_if(is_alike, "all but the address"),
    }),
    like(&[Title, Date, Text], |it| {
        let is_telling = it.has_time_of_day || (it.feed.has_several_entries && !it.stands_out());
        guess_if(it.has_words() && is_telling, "all but the address")
    }),
    // The id has stayed, but too much else has changed to be sure.
    like(&[Id, Path], |it| guess_if(it.is_trusted_id() && it.has_own_link(), "the id and link")),
    like(&[Id, AnyLink, Title], |it| guess_if(it.is_trusted_id() && it.has_title, "the id and title")),
    like(&[Id, Title, Text], |it| guess_if(it.is_trusted_id() && it.has_text, "the id, title and text")),
    like(&[Id, Date], |it| guess_if(it.is_trusted_id() && it.has_date, "the id and date")),
    // An edit where no id can vouch for it.
    like(&[Link, Title, Date], |it| {
        guess_if(it.feed.has_several_entries && !it.stands_out(), "the link and title")
    }),
    like(&[Path, Title, Date], |it| {
        let has_tokens = it.feed.has_several_entries && it.has_own_link() && !it.stands_out();
        guess_if(it.has_title && has_tokens, "the title and most of the link")
    }),
    like(&[Title, Date], |it| {
        let is_id_news = it.has_new_id && !it.feed.has_several_entries;
        guess_if(it.has_title && it.has_date && !it.stands_out() && !is_id_news, "the title and date")
    }),
    like(&[Link, Title], |it| {
        guess_if(it.feed.has_several_entries && it.feed.invents_dates && !it.has_new_id, "the link and title")
    }),
    like(&[Link, Date, Text], |it| {
        guess_if(!it.has_new_id || (it.has_time_of_day && it.has_text), "all but the title")
    }),
    like(&[Link, Date], |it| {
        guess_if(it.has_date && it.feed.has_several_entries && !it.has_new_id, "the link and date")
    }),
    // Only the date says that it is new.
    like(&[Path, Title, Text], |it| {
        let Habits { has_several_entries, keeps_dates, invents_dates, has_one_date, .. } = it.feed;
        let is_same_page = it.has_known_link && !it.has_new_id;
        let is_feed_redated = has_several_entries
            && !keeps_dates
            && (invents_dates || is_same_page || (has_one_date && it.has_text));
        let is_entry_redated = is_same_page && it.has_text && (has_several_entries || invents_dates);
        guess_if(it.has_words() && it.has_date && (is_feed_redated || is_entry_redated), "all but the date")
    }),
];
