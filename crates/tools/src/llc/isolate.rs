//! Finds the functions of a file on which a program breaks down, so that each costs only itself.

use super::Reply;
use crate::process::Exit;

/// What [`isolate`] found.
pub struct Isolated {
    /// The run without the culprits. If it failed too, no single function is to blame.
    pub rest: Reply,
    /// Each function that was taken out, with a run that shows why.
    pub culprits: Vec<(usize, Reply)>,
}

/// Takes functions out of `wanted` until a run succeeds.
///
/// `run` gets the functions to include, and how many times the usual time it may take. It gives the reply, and the
/// function that the reply points at, if any.
pub fn isolate<E>(
    mut wanted: Vec<usize>,
    mut run: impl FnMut(&[usize], u32) -> Result<(Reply, Option<usize>), E>,
) -> Result<Isolated, E> {
    let (mut culprits, mut patience) = (Vec::new(), 1);
    loop {
        let (mut failure, suspect) = run(&wanted, patience)?;
        if failure.is_fine() || wanted.is_empty() {
            return Ok(Isolated { rest: failure, culprits });
        }
        let suspect = wanted.iter().position(|&it| Some(it) == suspect);
        if suspect.is_none() || failure.exit == Exit::Hung {
            let (bare, _) = run(&[], 1)?;
            if !bare.is_fine() {
                return Ok(Isolated { rest: bare, culprits });
            }
        }
        // With no suspect, the culprit ends the shortest prefix that fails.
        let (mut passes, mut fails) = suspect.map_or((0, wanted.len()), |place| (place, place + 1));
        while fails - passes > 1 {
            let middle = passes.midpoint(fails);
            match run(&wanted[..middle], patience)?.0 {
                reply if reply.is_fine() => passes = middle,
                reply => (fails, failure) = (middle, reply),
            }
        }
        // A function that only had its turn when the time ran out finishes alone. Then the file needs more time.
        if failure.exit == Exit::Hung && wanted.len() > 1 && run(&wanted[passes..fails], 1)?.0.is_fine() {
            if patience as usize >= wanted.len() {
                return Ok(Isolated { rest: failure, culprits });
            }
            patience *= 2;
        } else {
            culprits.push((wanted.remove(passes), failure));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Ending;

    /// The culprits among functions that take these times, where 10 are allowed and a negative one crashes unnamed.
    fn culprits(times: &[i32]) -> (Vec<usize>, bool) {
        let run = |wanted: &[usize], patience: u32| {
            let mut left = 10 * patience as i32;
            let stop = wanted.iter().copied().find(|&it| {
                left -= times[it];
                times[it] < 0 || left < 0
            });
            let exit =
                stop.map_or(Exit::Status(0), |it| if times[it] < 0 { Exit::Crashed } else { Exit::Hung });
            let reply = Reply::from(Ending { stdout: String::new(), stderr: String::new(), exit });
            Ok::<_, ()>((reply, stop.filter(|_| exit == Exit::Hung)))
        };
        let found = isolate((0..times.len()).collect(), run).unwrap();
        (found.culprits.into_iter().map(|it| it.0).collect(), found.rest.is_fine())
    }

    #[test]
    fn a_slow_file_has_no_culprit_but_a_hang_and_a_crash_have() {
        assert_eq!(culprits(&[6; 9]), (vec![], true));
        assert_eq!(culprits(&[6, 6, 9999, 6, -1, 6]), (vec![2, 4], true));
    }
}
