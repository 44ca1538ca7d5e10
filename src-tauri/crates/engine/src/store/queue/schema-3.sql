-- Format 3: replies, and undoing a dismissal. `job.rs` describes each column of `jobs`.

ALTER TABLE jobs ADD COLUMN recipient TEXT;
-- The stage that a job had when it was closed unsent.
ALTER TABLE jobs ADD COLUMN closed_from TEXT;
