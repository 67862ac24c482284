//! Watches the legalizer: prints each action as it is taken, with its rule.

use gisel::legalizer::Task;
use gisel::{Action, Event, Function, Simulator, mir};

const MIR: &str = "
name: add
body: |
  bb.0:
    %0:_(<2 x s16>) = COPY $vgpr0
    %1:_(<2 x s16>) = G_ADD %0, %0
    $vgpr0 = COPY %1
";

/// Runs the example.
pub fn main() -> Result<(), Box<dyn std::error::Error>> {
    let subtarget = Simulator::amdgpu("tahiti").subtarget()?;
    let mut function = mir::parse_functions("add.mir", MIR, subtarget.dialect())?.remove(0);

    let mut actions = Vec::new();
    subtarget.observe(&mut function, &mut |function: &Function, event| {
        if let Event::Start(inst, Task::Legalize(_, answer)) = event
            && let Some(rule) = answer.rule.filter(|_| answer.action != Action::Legal)
        {
            println!("{}\n    {answer}, by {:?}", function.display_inst(inst), subtarget.table().rule(rule));
            actions.push(answer.action);
        }
    })?;
    assert_eq!(actions[..3], [Action::FewerElements, Action::WidenScalar, Action::WidenScalar]);
    Ok(())
}
