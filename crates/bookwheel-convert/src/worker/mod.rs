//! Conversion in child processes, so that a file that hangs or crashes a parser costs only itself.

mod child;
mod pool;
mod process;
mod wire;

pub use child::run_worker;
pub use pool::Workers;
