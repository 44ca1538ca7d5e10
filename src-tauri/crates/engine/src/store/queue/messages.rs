//! What jobs send, and what steps answered. Retention removes both.

use rusqlite::{Connection, params};

use super::Job;
use crate::Answer;
use crate::rules::Rendered;
use crate::store::sql::{Columns, Json, Result, Sql};

#[derive(Debug, Clone, Default)]
pub(crate) struct StoredMessage {
    /// `None` until the rule's templates have succeeded.
    pub message: Option<Rendered>,
    /// Of a step that has run.
    pub answer: Option<String>,
    /// Why it could not be decoded.
    pub damage: Option<String>,
}

/// `None` once pruned.
pub(crate) fn get(db: &Connection, job: &Job) -> Result<Option<StoredMessage>> {
    db.maybe("SELECT text, title, html, files, answer FROM texts WHERE job = ?", [job.seq], |row| {
        let mut columns = Columns::of(row);
        let message = columns.get::<Option<String>>(0).map(|text| Rendered {
            text,
            title: columns.get(1),
            html: columns.get(2),
            files: columns.get::<Option<Json<_>>>(3).map(|files| files.0).unwrap_or_default(),
        });
        Ok(StoredMessage { message, answer: columns.get(4), damage: columns.damage })
    })
}

/// Empty if it has none.
pub(crate) fn text(db: &Connection, job: &Job) -> Result<String> {
    Ok(get(db, job)?.and_then(|stored| stored.message).map(|message| message.text).unwrap_or_default())
}

pub(crate) fn is_stored(db: &Connection, job: &Job) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM texts WHERE job = ?)", [job.seq])
}

/// A step's answer stays.
pub(crate) fn put(db: &Connection, job: i64, message: Option<&Rendered>) -> Result<()> {
    db.run(
        "INSERT INTO texts (job, text, title, html, files) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET text = ?2, title = ?3, html = ?4, files = ?5",
        params![
            job,
            message.map(|message| &message.text),
            message.and_then(|message| message.title.as_ref()),
            message.and_then(|message| message.html.as_ref()),
            message.map(|message| &message.files).filter(|files| !files.is_empty()).map(Json),
        ],
    )
    .map(drop)
}

/// Also removes the HTML form, which would still say the old words.
pub(crate) fn replace_text(db: &Connection, job: &Job, text: &str) -> Result<()> {
    db.run("UPDATE texts SET text = ?, html = NULL WHERE job = ?", params![text, job.seq]).map(drop)
}

/// The receipt shows that the step has run, even after its answer was pruned.
pub(crate) fn put_answer(db: &Connection, step: &Job, answer: &str, receipt: &str) -> Result<()> {
    db.run("UPDATE texts SET answer = ? WHERE job = ?", params![answer, step.seq])?;
    db.run("UPDATE jobs SET receipt = ? WHERE seq = ?", params![receipt, step.seq]).map(drop)
}

/// The stored answers of one rule's steps for one event, in the order of `steps`. It ends before the first
/// step that has none.
pub(crate) fn answers(db: &Connection, event: i64, rule: &str, steps: &[String]) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    for step in steps {
        let sql = "SELECT answer FROM jobs JOIN texts ON texts.job = jobs.seq
                   WHERE event = ? AND rule = ? AND +destination = ? AND role = 'step'";
        let found = db.maybe(sql, params![event, rule, step], |row| Ok(row.get(0).unwrap_or(None)))?;
        let Some(text) = found.flatten() else { break };
        answers.push(Answer { step: step.clone(), text });
    }
    Ok(answers)
}

/// The answers of the steps that ran before this job.
pub(crate) fn answers_before(db: &Connection, job: &Job) -> Result<Vec<Answer>> {
    let (Some(rule), Some(copy)) = (&job.rule, &job.rule_copy) else { return Ok(Vec::new()) };
    let earlier = copy.via.split(|step| *step == job.destination).next().unwrap_or_default();
    answers(db, job.event, rule, earlier)
}
