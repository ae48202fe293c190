//! A numbered menu. dialoguer's takes no digits, and leaves the cursor hidden after Ctrl-C.

use anyhow::Result;
use dialoguer::console::{Key, Term, style, truncate_str};

/// The index chosen with the arrows and Enter, or by its digit. `None` for q, Escape, Ctrl-C or Ctrl-D.
pub fn choose(question: &str, items: &[&str], mut current: usize) -> Result<Option<usize>> {
    let terminal = Term::stderr();
    // A line that wraps could not be cleared again.
    let width = usize::from(terminal.size().1).saturating_sub(1).max(20);
    let line = |index: usize, is_current: bool| {
        let text = format!("{} {}. {}", if is_current { '>' } else { ' ' }, index + 1, items[index]);
        let text = style(truncate_str(&text, width, "...").into_owned()).for_stderr();
        terminal.write_line(&if is_current { text.cyan().bold() } else { text }.to_string())
    };
    terminal.write_line(&format!("\n{}", style(question).for_stderr().bold()))?;
    loop {
        (0..items.len()).try_for_each(|index| line(index, index == current))?;
        let key = terminal.read_key_raw()?;
        terminal.clear_last_lines(items.len())?;
        match key {
            Key::ArrowUp | Key::BackTab | Key::Char('k') => current = (current + items.len() - 1) % items.len(),
            Key::ArrowDown | Key::Tab | Key::Char('j') => current = (current + 1) % items.len(),
            Key::Escape | Key::CtrlC | Key::Char('q' | '\u{4}') => return Ok(None),
            // Enter confirms, so that someone who types "2" and Enter does not also answer the next question.
            Key::Char(digit @ '1'..='9') => current = (digit as usize - '1' as usize).min(items.len() - 1),
            Key::Enter => {
                line(current, true)?;
                terminal.write_line("")?;
                return Ok(Some(current));
            }
            _ => {}
        }
    }
}
