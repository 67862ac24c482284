//! Image accesses. An intrinsic and its instruction are the same uninterpreted function or opaque effect.
//!
//! The instruction keeps the intrinsic's name, but has its address and its channels packed into words.
//! Both are read back into the same list of values.

use std::ops::Range;

use gisel_interp::{Bits, Execution, Operation, Stop, Value};

use super::channels::{Channels, HALF, WORD, respond};
use super::hardware::Hardware;

/// Each dimension's name, its coordinates, and its gradients along one direction of the screen.
const DIMENSIONS: [(&str, usize, usize); 8] = [
    ("1d", 1, 1),
    ("2d", 2, 2),
    ("3d", 3, 3),
    ("cube", 3, 2),
    ("1darray", 2, 1),
    ("2darray", 3, 2),
    ("2dmsaa", 3, 0),
    ("2darraymsaa", 4, 0),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Load,
    /// A sample that only warms the cache.
    Touch,
    Store,
    /// With so many values.
    Atomic(usize),
}

/// What an intrinsic's name says. The numbers count the parts of its address.
struct Form {
    name: String,
    action: Action,
    /// Whether it gives four channels, whatever its mask.
    gathers: bool,
    offsets: usize,
    biases: usize,
    depths: usize,
    slopes: usize,
    coordinates: usize,
}

pub(super) fn operation(hardware: Hardware, name: &str) -> Option<Operation> {
    let form = Form::of(name.strip_prefix("llvm.amdgcn.")?)?;
    Some(Operation::lane(move |step| form.access(step, hardware)))
}

impl Form {
    fn of(name: &str) -> Option<Form> {
        let words: Vec<&str> = name.strip_prefix("image.")?.split('.').collect();
        let count = |any: &[&str]| usize::from(any.iter().any(|word| words.contains(word)));
        let (_, axes, slopes) = DIMENSIONS.into_iter().find(|(dimension, ..)| words.contains(dimension))?;
        let action = match words[0] {
            "store" => Action::Store,
            "atomic" => Action::Atomic(1 + count(&["cmpswap"])),
            "sample" if words.contains(&"nortn") => Action::Touch,
            "sample" | "gather4" | "load" | "msaa" | "getlod" | "getresinfo" => Action::Load,
            _ => return None,
        };
        Some(Form {
            name: name.to_owned(),
            action,
            gathers: words[0] == "gather4" || words[0] == "msaa" && !words.contains(&"x"),
            offsets: count(&["o"]),
            biases: count(&["b"]),
            depths: count(&["c"]),
            slopes: slopes * count(&["d", "cd"]),
            coordinates: if words[0] == "getresinfo" { 1 } else { axes + count(&["l", "cl", "mip"]) },
        })
    }

    fn access(&self, step: &mut Execution, hardware: Hardware) -> Result<(), Stop> {
        let (function, inst) = step.source();
        let machine_opcode = function.opcode(inst).name().strip_prefix("G_AMDGPU_INTRIN_IMAGE_");
        let (opcode, first) = match self.action {
            Action::Load => ("LOAD", 1),
            Action::Touch => ("LOAD_NORET", 1),
            Action::Store => ("STORE", 2),
            Action::Atomic(values) => ("LOAD", values),
        };
        let (mut operands, widths) = self.address(step, first, machine_opcode.is_some())?;
        // `_D16` is left out of the name, since the width of the channels says the same. On an access that
        // has no channels it stays, so that such an instruction matches no intrinsic.
        let has_channels = matches!(self.action, Action::Load | Action::Store);
        let opcode = machine_opcode
            .map_or(opcode, |name| name.strip_suffix("_D16").filter(|_| has_channels).unwrap_or(name));
        let name = format!("{} ({opcode}, {widths})", self.name);
        if let Action::Atomic(values) = self.action {
            let data = joined(step, 0..values)?;
            let (name, bits) = (format!("{name} of {} bits", data.width()), step.result_type(0).bits());
            operands.push(data);
            let (old, _) = respond(step, &name, operands, false, bits);
            return step.set(0, old);
        }

        let mask = step.number(first - 1)?;
        if mask == 0 && self.action != Action::Store && step.num_results() < 2 {
            return (0..step.num_results()).try_for_each(|index| {
                let nothing = step.undefined(step.result_type(index).bits());
                step.set(index, nothing)
            });
        }
        // A load that is only wanted for its status still loads one channel.
        let mask = if self.action == Action::Load { mask.max(1) } else { mask };
        let count = if self.gathers { 4 } else { mask.count_ones().max(1) };
        let ty = if self.action == Action::Store { step.arg_type(0) } else { step.result_type(0) };
        let channels = match (machine_opcode, ty.element_bits()) {
            (Some(name), _) if name.ends_with("_D16") => Channels::halves(count, hardware),
            (None, HALF) => Channels::adjacent(count, HALF),
            (None, bits) if bits != WORD && self.action != Action::Touch => {
                return Err(step.unsupported("with channels of neither 16 nor 32 bits"));
            }
            _ => Channels::adjacent(count, WORD),
        };
        operands.push(Bits::new(WORD, mask).into());
        if self.action == Action::Store {
            operands.push(channels.read(step)?);
        }
        let (bits, is_load) = (channels.data_bits(), self.action == Action::Load);
        let (data, status) = respond(step, &format!("{name} of {bits} bits"), operands, is_load, bits);
        let has_status =
            step.num_results() > 1 || machine_opcode.is_some() && ty.bits() > channels.register_bits();
        if is_load { channels.write(step, &data, has_status.then_some(status)) } else { Ok(()) }
    }

    /// The parts of the address from argument `first` on, then the descriptors and settings; and the parts' widths.
    fn address(&self, step: &Execution, first: usize, is_packed: bool) -> Result<(Vec<Value>, String), Stop> {
        let gradients = first + self.offsets + self.biases + self.depths;
        let coordinates = gradients + 2 * self.slopes;
        let (end, last) = (coordinates + self.coordinates, step.num_args().saturating_sub(is_packed.into()));
        let [coordinate, gradient] = if is_packed {
            let switches = step.number(last)?;
            [1, 2].map(|bit| if switches & bit == 0 { WORD } else { HALF })
        } else {
            [coordinates, gradients].map(|index| step.arg_type(index).bits())
        };
        // Each group starts a word.
        let groups = [
            (self.offsets, WORD),
            (self.biases, coordinate),
            (self.depths, WORD),
            (self.slopes, gradient),
            (self.slopes, gradient),
            (self.coordinates, coordinate),
        ];
        let (whole, mut offset, mut parts) = (joined(step, first..end)?, 0, Vec::new());
        for (count, bits) in groups {
            for _ in 0..count {
                let fits = bits > 0 && offset + bits <= whole.width();
                parts.push(fits.then(|| whole.extract(offset, bits)).ok_or_else(|| step.malformed())?);
                offset += bits;
            }
            offset = offset.next_multiple_of(if is_packed { WORD } else { 1 });
        }
        if offset != whole.width() {
            return Err(step.malformed());
        }
        let widths = format!("{:?}", parts.iter().map(Value::width).collect::<Vec<_>>());
        let rest = (end..last).map(|index| step.arg(index).cloned());
        Ok((parts.into_iter().map(Ok).chain(rest).collect::<Result<_, _>>()?, widths))
    }
}

/// These arguments concatenated, except for those that are `$noreg`.
fn joined(step: &Execution, indices: Range<usize>) -> Result<Value, Stop> {
    let (function, inst) = step.source();
    // The first source is the intrinsic, which is no argument.
    let register = |index: usize| function.sources(inst).get(index + 1)?.as_reg();
    let is_absent =
        |reg| function.is_physical(reg) && function.reg_name(reg).is_some_and(|it| it.as_str() == "noreg");
    let present = indices.filter(|&index| !register(index).is_some_and(is_absent));
    let values = present.map(|index| step.arg(index).cloned()).collect::<Result<Vec<_>, _>>()?;
    if values.is_empty() { Err(step.malformed()) } else { Ok(Value::join(&values)) }
}
