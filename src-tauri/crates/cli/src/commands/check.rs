//! `check`.

use serde_json::json;
use waybill_hub::Home;

use super::Outcome;
use crate::output::Output;
use crate::text::counted;

pub async fn check(home: &Home, out: &mut Output) -> Outcome {
    let path = home.config_path().to_string_lossy().into_owned();
    let found = waybill_hub::check(home).inspect_err(|error| {
        out.show(&json!({ "valid": false, "path": path, "error": error.message }), |_| ());
    })?;
    let warnings = waybill_hub::warnings(home).await?;
    let (sources, destinations, rules) = (found.sources, found.destinations, found.rules);
    let report = json!({
        "valid": true,
        "path": path,
        "sources": sources,
        "destinations": destinations,
        "rules": rules,
        "warnings": warnings,
    });
    out.show(&report, |out| {
        let parts =
            [counted(sources, "source"), counted(destinations, "destination"), counted(rules, "rule")];
        out.line(format!("{path} is valid: {}.", parts.join(", ")));
        warnings.iter().for_each(|warning| out.line(format!("Warning: {warning}")));
    });
    Ok(true)
}
