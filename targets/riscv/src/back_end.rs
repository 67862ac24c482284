//! RISC-V's C++ in LLVM, as far as an exported patch meets it.

use gisel_simulator::BackEnd;

pub(crate) const RISCV: BackEnd = BackEnd {
    name: "RISCV",
    subtarget: "RISCVSubtarget",
    accessors: &[
        ("64bit", "is64Bit"),
        ("m", "hasStdExtM"),
        ("zmmul", "hasStdExtZmmul"),
        ("a", "hasStdExtA"),
        ("zaamo", "hasStdExtZaamo"),
        ("zalrsc", "hasStdExtZalrsc"),
        ("f", "hasStdExtF"),
        ("d", "hasStdExtD"),
        ("zfhmin", "hasStdExtZfhmin"),
        ("zfh", "hasStdExtZfh"),
        ("zfa", "hasStdExtZfa"),
        ("zba", "hasStdExtZba"),
        ("zbb", "hasStdExtZbb"),
        ("zbc", "hasStdExtZbc"),
        ("zbkb", "hasStdExtZbkb"),
        ("zbs", "hasStdExtZbs"),
        ("zicond", "hasStdExtZicond"),
    ],
    support: "",
    own_processors: &["rv32i", "rv32im", "rv32gc", "rv64i", "rv64im", "rv64gc"],
    groups: &[(22, include_str!("../llvm/groups-22.txt"))],
};
