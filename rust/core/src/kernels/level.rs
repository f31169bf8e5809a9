//! Which vector instructions to use.

use std::sync::LazyLock;

#[cfg(target_arch = "aarch64")]
use fearless_simd::Neon;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512};

/// An instruction set, with the proof that this processor has it.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
}

impl Level {
    /// The levels that this processor has, the best first.
    pub fn available() -> Vec<Self> {
        let found = fearless_simd::Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            found.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            found.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            found.as_neon().map(Self::Neon),
            Some(Self::Scalar),
        ];
        levels.into_iter().flatten().collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
        }
    }
}

#[cfg(test)]
thread_local!(pub static FORCED: std::cell::Cell<Option<Level>> = const { std::cell::Cell::new(None) });

/// The level that `ITEMKEY_SIMD` names, if the processor has it, or else the best.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let levels = Level::available();
        let named = std::env::var("ITEMKEY_SIMD");
        let is_named = |level: &&Level| named.as_deref() == Ok(level.name());
        *levels.iter().find(is_named).unwrap_or(&levels[0])
    });
    #[cfg(test)]
    if let Some(level) = FORCED.get() {
        return level;
    }
    *LEVEL
}

/// Compiles an expression once for each level, and runs the right one.
///
/// `vectorized!(simd => ...)` binds the level's token. Without it, the compiler vectorises plain
/// loops. Whatever the expression calls must be `#[inline(always)]` to share its instructions.
macro_rules! vectorized {
    (@run $token:expr, $simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize($token, #[inline(always)] || {
            let $simd = $token;
            $body
        })
    };
    ($simd:ident => $body:expr) => {{
        use $crate::kernels::{Level, level, vectorized};
        match level() {
            Level::Scalar => vectorized!(@run fearless_simd::Fallback::new(), $simd, $body),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(token) => vectorized!(@run token, $simd, $body),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(token) => vectorized!(@run token, $simd, $body),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(token) => vectorized!(@run token, $simd, $body),
        }
    }};
    ($body:expr) => {
        $crate::kernels::vectorized!(_simd => $body)
    };
}
pub(crate) use vectorized;

/// Lets a closure that is bound to a name be `#[inline(always)]`, which only an argument may be.
#[inline(always)]
pub(crate) fn inlined<F>(closure: F) -> F {
    closure
}
