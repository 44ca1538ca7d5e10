-- Format 3: replies. `job.rs` describes each column of `jobs`.

ALTER TABLE jobs ADD COLUMN recipient TEXT;
