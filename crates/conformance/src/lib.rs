//! Ethereum's test formats, run on pila: state tests, blockchain tests and geth's `evm t8n`. Also the
//! timing of workloads and of recorded blocks, which `pila bench` and the benchmarks against other VMs share.

pub mod blocktest;
pub mod recorded;
pub mod statetest;
pub mod suite;
pub mod timing;
pub mod transition;
pub mod workload;
