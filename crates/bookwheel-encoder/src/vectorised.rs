//! Choosing a loop's instructions when it runs, since the program is built for any processor.

use rten_simd::{Isa, SimdOp};

/// Runs `work` as compiled for the widest vectors that this processor has. That holds only for what
/// is inlined, so mark the closure `#[inline(always)]`.
pub fn vectorised(work: impl FnOnce()) {
    Work(work).dispatch();
}

struct Work<F>(F);

impl<F: FnOnce()> SimdOp for Work<F> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        self.0();
    }
}
