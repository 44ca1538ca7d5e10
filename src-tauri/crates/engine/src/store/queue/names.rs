//! The names of rules and destinations: what each stood for, and the moving of all that is stored under one.

use std::collections::BTreeMap;

use rusqlite::{Connection, params};

use super::rule_copy::RuleCopy;
use super::{destinations, select};
use crate::RuleDefinition;
use crate::clock::Time;
use crate::store::sql::{Result, Sql, stored_as_text};
use crate::view::v2::{NameKind, Verdict};

stored_as_text!(NameKind { Source = "source", Destination = "destination", Rule = "rule" });

/// What a name last stood for.
pub(crate) struct Remembered<T> {
    pub value: Option<T>,
    /// Whether the last configuration had it.
    pub is_configured: bool,
}

pub(crate) type ByName<T> = BTreeMap<String, Remembered<T>>;

/// What `name` is called today.
pub(crate) fn current(db: &Connection, kind: NameKind, name: &str) -> Result<String> {
    let sql = "SELECT new FROM former_names WHERE kind = ? AND old = ?";
    Ok(db.maybe(sql, params![kind, name], |row| row.get(0))?.unwrap_or_else(|| name.to_owned()))
}

/// Gives each verdict the name that its rule has today.
pub(crate) fn update_verdicts(db: &Connection, verdicts: &mut [Verdict]) -> Result<()> {
    for verdict in verdicts {
        verdict.rule = current(db, NameKind::Rule, &verdict.rule)?;
    }
    Ok(())
}

pub(crate) fn rules(db: &Connection) -> Result<ByName<RuleDefinition>> {
    let rows = db.all("SELECT name, definition, is_configured FROM rules", [], |row| {
        // A definition that cannot be decoded is written again from the configuration.
        let value = row.get::<_, RuleCopy<_>>(1).ok().map(|copy| copy.0);
        Ok((row.get(0)?, Remembered { value, is_configured: row.get(2)? }))
    })?;
    Ok(rows.into_iter().collect())
}

/// With their fingerprints.
pub(crate) fn destinations(db: &Connection) -> Result<ByName<String>> {
    let rows = db.all("SELECT name, fingerprint, is_configured FROM destinations", [], |row| {
        Ok((row.get(0)?, Remembered { value: row.get(1)?, is_configured: row.get(2)? }))
    })?;
    Ok(rows.into_iter().collect())
}

/// Remembers today's rules. It changes no row that is right already.
pub(crate) fn put_rules(db: &Connection, rules: &[&RuleDefinition]) -> Result<()> {
    for rule in rules {
        db.run(
            "INSERT INTO rules (name, definition, is_configured) VALUES (?1, ?2, 1)
             ON CONFLICT DO UPDATE SET definition = ?2, is_configured = 1
             WHERE definition IS NOT ?2 OR NOT is_configured",
            params![rule.name, RuleCopy(*rule)],
        )?;
    }
    keep_only(db, NameKind::Rule, "rules", rules.iter().map(|rule| rule.name.as_str()).collect())
}

/// Remembers today's destinations with their fingerprints. It changes no row that is right already.
pub(crate) fn put_destinations(db: &Connection, all: &[(&str, Option<&str>)], now: Time) -> Result<()> {
    for (name, fingerprint) in all {
        destinations::add(db, name, now)?;
        db.run(
            "UPDATE destinations SET fingerprint = ?2, is_configured = 1
             WHERE name = ?1 AND (fingerprint IS NOT ?2 OR NOT is_configured)",
            params![name, fingerprint],
        )?;
    }
    keep_only(db, NameKind::Destination, "destinations", all.iter().map(|(name, _)| *name).collect())
}

/// It changes no row that is right already.
pub(crate) fn put_source(db: &Connection, uid: &str, name: &str) -> Result<()> {
    let sql = "INSERT INTO source_names (uid, name) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET name = ?2 WHERE name != ?2";
    db.run(sql, [uid, name]).map(drop)
}

/// Gives the rule's unfinished steps today's form of it, where that has the same steps. Should the rule be removed
/// later, they then go on with the names that its templates have now.
pub(crate) fn refresh_steps(db: &Connection, rule: &RuleDefinition) -> Result<()> {
    for step in &rule.via {
        let rest =
            "INDEXED BY jobs_open WHERE destination = ? AND finished IS NULL AND role = 'step' AND rule = ?
                    AND rule_copy IS NOT ?";
        for job in select(db, rest, params![step, rule.name, RuleCopy(rule)])? {
            let fits = |copy: &RuleDefinition| {
                copy.via == rule.via && copy.digest.is_some() == rule.digest.is_some()
            };
            if job.rule_copy.as_ref().is_some_and(fits) {
                db.run("UPDATE jobs SET rule_copy = ? WHERE seq = ?", params![RuleCopy(rule), job.seq])?;
            }
        }
    }
    Ok(())
}

/// Marks all other names as not configured. A former name that is in use again stands for itself.
fn keep_only(db: &Connection, kind: NameKind, table: &str, names: Vec<&str>) -> Result<()> {
    let names = serde_json::Value::from(names);
    let sql = format!(
        "UPDATE {table} SET is_configured = 0 WHERE is_configured AND name NOT IN (SELECT value FROM json_each(?))"
    );
    db.run(&sql, [&names])?;
    let sql = "DELETE FROM former_names WHERE kind = ? AND old IN (SELECT value FROM json_each(?))";
    db.run(sql, params![kind, names]).map(drop)
}

/// If `new` has a history of its own, the two are joined.
pub(crate) fn rename_rule(db: &Connection, old: &str, new: &str) -> Result<()> {
    for sql in [
        "UPDATE jobs SET rule = ?2 WHERE rule = ?1",
        "UPDATE OR REPLACE limit_matches SET rule = ?2 WHERE rule = ?1",
        "UPDATE OR IGNORE dedupe SET rule = ?2 WHERE rule = ?1",
        "INSERT INTO rules (name, definition, is_configured, matched, last_match)
         SELECT ?2, definition, is_configured, matched, last_match FROM rules WHERE name = ?1
         ON CONFLICT DO UPDATE SET matched = matched + excluded.matched,
             last_match = coalesce(max(last_match, excluded.last_match), last_match, excluded.last_match)",
    ] {
        db.run(sql, [old, new])?;
    }
    db.run("DELETE FROM dedupe WHERE rule = ?", [old])?;
    db.run("DELETE FROM rules WHERE name = ?", [old])?;
    edit_rule_copies(db, |rule| {
        if rule.name == old {
            new.clone_into(&mut rule.name);
        }
    })?;
    add_former_name(db, NameKind::Rule, old, new)
}

/// If `new` has a history of its own, the two are joined.
pub(crate) fn rename_destination(db: &Connection, old: &str, new: &str) -> Result<()> {
    for sql in [
        "UPDATE jobs SET destination = ?2 WHERE +destination = ?1",
        "INSERT INTO activity SELECT ?2, stage, slot, count, latest FROM activity WHERE destination = ?1
         ON CONFLICT DO UPDATE SET count = count + excluded.count, latest = max(latest, excluded.latest)",
        "INSERT INTO destinations (name, added, wait_from, wait_until, restored, fingerprint, is_configured)
         SELECT ?2, added, wait_from, wait_until, restored, fingerprint, is_configured FROM destinations WHERE name = ?1
         ON CONFLICT DO UPDATE SET added = min(added, excluded.added), restored = coalesce(restored, excluded.restored)",
    ] {
        db.run(sql, [old, new])?;
    }
    db.run("DELETE FROM activity WHERE destination = ?", [old])?;
    db.run("DELETE FROM destinations WHERE name = ?", [old])?;
    edit_rule_copies(db, |rule| rule.rename_destination(old, new))?;
    for (name, Remembered { value, .. }) in rules(db)? {
        let Some(mut rule) = value else { continue };
        rule.rename_destination(old, new);
        db.run("UPDATE rules SET definition = ? WHERE name = ?", params![RuleCopy(&rule), name])?;
    }
    add_former_name(db, NameKind::Destination, old, new)
}

/// Edits the copy of every job that may still need it.
fn edit_rule_copies(db: &Connection, edit: impl Fn(&mut RuleDefinition)) -> Result<()> {
    let rest = "NOT INDEXED WHERE rule_copy IS NOT NULL AND (stage != 'delivered' OR receipt = ? OR note IS NOT NULL)";
    for job in select(db, rest, [super::CONFIRMED])? {
        let Some(mut rule) = job.rule_copy.clone() else { continue };
        edit(&mut rule);
        if Some(&rule) != job.rule_copy.as_ref() {
            db.run("UPDATE jobs SET rule_copy = ? WHERE seq = ?", params![RuleCopy(&rule), job.seq])?;
        }
    }
    Ok(())
}

fn add_former_name(db: &Connection, kind: NameKind, old: &str, new: &str) -> Result<()> {
    db.run("UPDATE former_names SET new = ?3 WHERE kind = ?1 AND new = ?2", params![kind, old, new])?;
    db.run("INSERT OR REPLACE INTO former_names (kind, old, new) VALUES (?, ?, ?)", params![kind, old, new])?;
    db.run("DELETE FROM former_names WHERE kind = ? AND old = ?", params![kind, new]).map(drop)
}
