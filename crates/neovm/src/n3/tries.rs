//! The open `try` blocks.

use crate::{Fault, fault::require};

const MAX_NESTED_TRIES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Try,
    Catch,
    Finally,
}

/// A `try` block. Its positions are checked only when they are used, and a negative one means none.
#[derive(Clone, Copy)]
pub(super) struct Try {
    catch: i32,
    finally: i32,
    /// Where to go after the `finally` block.
    end: i32,
    pub phase: Phase,
}

const NO_TRY: Fault = Fault::Invalid("there is no open TRY");

impl Try {
    /// The handler that an exception would enter, and its position.
    pub(super) fn handler(&self) -> Option<(Phase, i32)> {
        match self.phase {
            Phase::Try if self.catch >= 0 => Some((Phase::Catch, self.catch)),
            Phase::Try => Some((Phase::Finally, self.finally)),
            Phase::Catch if self.finally >= 0 => Some((Phase::Finally, self.finally)),
            Phase::Catch | Phase::Finally => None,
        }
    }
}

/// The running context's open `try` blocks. A method that fails has changed nothing.
pub(super) struct OpenTries<'a> {
    pub all: &'a mut Vec<Try>,
    /// The number of blocks in `all` that belong to callers.
    pub start: usize,
    pub script_len: usize,
}

impl OpenTries<'_> {
    #[inline(always)]
    pub(super) fn begin(&mut self, position: usize, offsets: [i64; 2]) -> Result<(), Fault> {
        require(offsets != [0, 0], || Fault::Invalid("TRY needs a catch or a finally block"))?;
        require(self.all.len() - self.start < MAX_NESTED_TRIES, || {
            Fault::Invalid("more than 16 nested TRY blocks")
        })?;
        let place = |offset: i64| match offset {
            0 => Ok(-1),
            _ => i32::try_from(position as i64 + offset).map_err(|_| Fault::BadTarget),
        };
        let (catch, finally) = (place(offsets[0])?, place(offsets[1])?);
        self.all.push(Try { catch, finally, end: -1, phase: Phase::Try });
        Ok(())
    }

    /// Executes `ENDTRY`, and returns the next position.
    #[inline(always)]
    pub(super) fn end(&mut self, target: i64) -> Result<usize, Fault> {
        let end = i32::try_from(target).map_err(|_| Fault::BadTarget)?;
        let open = self.last()?;
        require(open.phase != Phase::Finally, || NO_TRY)?;
        let next = self.checked(if open.finally < 0 { end } else { open.finally })?;
        self.all.pop();
        if open.finally >= 0 {
            self.all.push(Try { end, phase: Phase::Finally, ..open });
        }
        Ok(next)
    }

    /// Executes `ENDFINALLY` when no exception is pending, and returns the next position.
    #[inline(always)]
    pub(super) fn end_finally(&mut self) -> Result<usize, Fault> {
        let next = self.checked(self.last()?.end)?;
        self.all.pop();
        Ok(next)
    }

    /// Enters the last block's `catch`, if an exception would, and returns its position.
    #[inline(always)]
    pub(super) fn catch(&mut self) -> Option<usize> {
        let (Phase::Catch, position) = self.last().ok()?.handler()? else { return None };
        let position = self.checked(position).ok()?;
        self.all.last_mut()?.phase = Phase::Catch;
        Some(position)
    }

    #[inline(always)]
    pub(super) fn last(&self) -> Result<Try, Fault> {
        self.all[self.start..].last().copied().ok_or(NO_TRY)
    }

    #[inline(always)]
    fn checked(&self, position: i32) -> Result<usize, Fault> {
        usize::try_from(position).ok().filter(|&at| at <= self.script_len).ok_or(Fault::BadTarget)
    }
}
