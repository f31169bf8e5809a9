//! Threads and interruption.
//!
//! The calling thread works beside its helpers. That spares a short job the time it takes to
//! wake a thread, and leaves the caller free to notice Ctrl-C between tasks. Each task writes to a
//! place of its own, so no result depends on who ran it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// A job that visits fewer responses than this is over before a helper could join it.
const WORTH_SHARING: usize = 1 << 20;

/// In a job that visits fewer than this, even a look at the clock would show.
const WORTH_WATCHING: usize = WORTH_SHARING / 16;

/// How long a helper stays awake for more work. Waking it takes as long as many a round of tasks does.
const LINGERING: Duration = Duration::from_micros(300);

/// How long the calling thread stays awake for its helpers. Going to sleep costs more than a short
/// task's remainder.
const AWAKE_WAITING: Duration = Duration::from_micros(300);

/// After that, how often it wakes to look for Ctrl-C.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// Helpers have fallen behind if the calling thread waits for them this much longer than it worked.
const GRACE: Duration = Duration::from_millis(1);

/// The threads that a call may use, and its way of learning that it should stop.
#[derive(Clone)]
pub struct Executor<'a> {
    threads: usize,
    stop: Arc<AtomicBool>,
    watch: Option<&'a dyn Fn() -> Result<()>>,
    /// Within [`Self::in_rounds`], whether the helpers have kept up. On a busy machine they may not.
    prompt: Option<&'a AtomicBool>,
}

impl<'a> Executor<'a> {
    /// `watch` is called often, on this thread alone, and its error ends the work.
    pub fn new(threads: usize, watch: Option<&'a dyn Fn() -> Result<()>>) -> Self {
        let stop = Arc::default();
        Self {
            threads,
            stop,
            watch,
            prompt: None,
        }
    }

    /// For work that is too short to share or to interrupt.
    pub fn alone() -> Self {
        Self::new(1, None)
    }

    /// How many threads would share a job of this `cost`.
    pub fn threads_for(&self, cost: usize) -> usize {
        let are_prompt = self.prompt.is_none_or(|prompt| prompt.load(Relaxed));
        if cost >= WORTH_SHARING && are_prompt {
            self.threads
        } else {
            1
        }
    }

    /// Fails if the work should stop.
    pub fn check(&self) -> Result<()> {
        if self.stop.load(Relaxed) {
            return Err(Error::Stopped);
        }
        self.watch.map_or(Ok(()), |watch| watch())
    }

    /// Runs tasks that need no workspace. `cost` is about how many responses they visit in all.
    pub fn each<T>(
        &self,
        cost: usize,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.share(cost, tasks, &mut (), || (), |(), task, _| work(task))
    }

    /// Runs tasks with `workspace` on this thread, and a `fresh` one on each helper.
    pub fn share<T, W>(
        &self,
        cost: usize,
        mut tasks: impl Iterator<Item = T> + Send,
        workspace: &mut W,
        fresh: impl Fn() -> W + Sync,
        work: impl Fn(&mut W, T, &Executor) -> Result<()> + Sync,
    ) -> Result<()> {
        if (1..WORTH_WATCHING).contains(&cost) {
            return tasks.try_for_each(|task| work(workspace, task, self));
        }
        let helpers = self
            .threads_for(cost)
            .min(tasks.size_hint().0)
            .saturating_sub(1);
        let Some(pool) = (helpers > 0).then(|| pool(self.threads - 1)).flatten() else {
            return tasks
                .try_for_each(|task| self.check().and_then(|()| work(workspace, task, self)));
        };
        let tasks = Mutex::new(tasks);
        let stop = &self.stop;
        let drain = |workspace: &mut W, watch: Option<&dyn Fn() -> Result<()>>| {
            let stop = Arc::clone(stop);
            let alone = Executor {
                threads: 1,
                stop,
                watch,
                prompt: None,
            };
            std::iter::from_fn(|| tasks.lock().ok()?.next())
                .try_for_each(|task| alone.check().and_then(|()| work(workspace, task, &alone)))
                .inspect_err(|_| alone.stop.store(true, Relaxed))
        };
        pool.in_place_scope(|scope| {
            let (report, reports) = channel();
            for report in std::iter::repeat_n(report, helpers) {
                scope.spawn(|_| {
                    let report = report;
                    // The receiver outlives every helper.
                    let _ = report.send(drain(&mut fresh(), None));
                    rayon::spawn(linger);
                });
            }
            let start = Instant::now();
            let outcome = drain(workspace, self.watch);
            let worked = start.elapsed();
            let outcome = self.await_helpers(&reports, outcome);
            if let Some(prompt) = self.prompt
                && start.elapsed() > 2 * worked + GRACE
            {
                prompt.store(false, Relaxed);
            }
            outcome
        })
    }

    /// Runs a job that shares many rounds of tasks. If a helper falls behind in one, as it does on a
    /// busy machine, this thread does the rest alone rather than wait in every round.
    pub fn in_rounds<T>(&self, job: impl FnOnce(&Executor) -> T) -> T {
        job(&Executor {
            prompt: Some(&AtomicBool::new(true)),
            ..self.clone()
        })
    }

    /// Keeps watch until every helper is done, and returns the error that caused any stop.
    fn await_helpers(&self, reports: &Receiver<Result<()>>, mut outcome: Result<()>) -> Result<()> {
        let start = Instant::now();
        loop {
            let report = if start.elapsed() < AWAKE_WAITING {
                match reports.try_recv() {
                    Ok(report) => report,
                    Err(TryRecvError::Empty) => {
                        // On a busy machine, the helper may be waiting for this very core.
                        std::thread::yield_now();
                        continue;
                    }
                    Err(TryRecvError::Disconnected) => return outcome,
                }
            } else {
                match reports.recv_timeout(WATCH_INTERVAL) {
                    Ok(report) => report,
                    Err(RecvTimeoutError::Timeout) => self.check(),
                    Err(RecvTimeoutError::Disconnected) => return outcome,
                }
            };
            if report.is_err() && matches!(outcome, Ok(()) | Err(Error::Stopped)) {
                self.stop.store(true, Relaxed);
                outcome = report;
            }
        }
    }
}

/// Keeps a helper awake until it has run another job, or none has come for a while.
fn linger() {
    let start = Instant::now();
    while start.elapsed() < LINGERING && rayon::yield_now() != Some(rayon::Yield::Executed) {
        std::thread::yield_now();
    }
}

/// This thread's helpers, or none if the system refuses to start threads.
///
/// With a pool for each calling thread, no call queues behind another's, and no lock can be
/// caught held by a fork.
fn pool(helpers: usize) -> Option<Rc<ThreadPool>> {
    thread_local!(static POOL: RefCell<Option<(u32, Rc<ThreadPool>)>> = const { RefCell::new(None) });
    POOL.with_borrow_mut(|slot| {
        let process = std::process::id();
        // A forked child has the pool's memory but not its threads, and must not wait for them.
        std::mem::forget(slot.take_if(|(owner, _)| *owner != process));
        slot.take_if(|(_, pool)| pool.current_num_threads() < helpers);
        if slot.is_none() {
            let pool = ThreadPoolBuilder::new().num_threads(helpers).build().ok()?;
            *slot = Some((process, Rc::new(pool)));
        }
        slot.as_ref().map(|(_, pool)| Rc::clone(pool))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once() {
        let mut runs = vec![0; 1000];
        let work = |count: &mut i32| {
            *count += 1;
            Ok(())
        };
        Executor::new(4, None)
            .each(usize::MAX, runs.iter_mut(), work)
            .unwrap();
        assert_eq!(runs, [1; 1000]);
    }

    #[test]
    fn the_failing_tasks_error_is_the_one_returned() {
        let work = |task| match task {
            500 => Err(Error::Input("task 500".into())),
            _ => Ok(()),
        };
        let error = Executor::new(4, None)
            .each(usize::MAX, 0..1000, work)
            .unwrap_err();
        assert_eq!(error.to_string(), "task 500");
    }
}
