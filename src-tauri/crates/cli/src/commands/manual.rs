//! What packages install beside the program.

use clap_complete::Shell;
use clap_mangen::Man;
use waybill_hub::RequestError;

use super::Outcome;
use crate::examples::command_line;
use crate::output::Output;

pub fn completions(shell: Shell, out: &mut Output) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command_line(), "waybill", &mut script);
    out.verbatim(&script);
    Ok(true)
}

pub fn man(out: &mut Output) -> Outcome {
    out.verbatim(&page().map_err(|error| RequestError::failed(error.to_string()))?);
    Ok(true)
}

/// One page with each command's help in it, where the usual layout would refer to a page for each.
fn page() -> std::io::Result<Vec<u8>> {
    let mut program = command_line().disable_help_subcommand(true);
    program.build();
    let (man, mut page) = (Man::new(program.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    page.extend(b".SH COMMANDS\n");
    for command in program.get_subcommands_mut().filter(|command| !command.is_hide_set()) {
        let help = command.render_help().to_string().replace('-', "\\-");
        page.extend(format!(".SS {}\n.nf\n{help}.fi\n", command.get_name()).bytes());
    }
    man.render_extra_section(&mut page)?;
    Ok(page)
}
