//! What commands that use the network need, and offline ones never start.

use anyhow::Context;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

/// Runs a command's asynchronous part to its end.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    run(Builder::new_multi_thread(), work)
}

/// The same on this thread alone. One core outruns ARM's limits, and each further thread would keep a heap of its own.
pub fn block_on_one_thread<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    run(Builder::new_current_thread(), work)
}

fn run<T>(mut builder: Builder, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = builder.enable_all().build().context("cannot start the runtime")?;
    let result = runtime.block_on(work);
    // A plain drop would wait for blocking calls, such as a name lookup that hangs.
    runtime.shutdown_background();
    result
}

/// Catches SIGINT, SIGTERM and SIGHUP from now on, and gives a future that ends with the first of them.
pub fn interrupted() -> anyhow::Result<impl Future<Output = ()> + Send + 'static> {
    let catch = |kind| signal(kind).context("cannot listen for signals");
    let mut interrupt = catch(SignalKind::interrupt())?;
    let mut terminate = catch(SignalKind::terminate())?;
    let mut hangup = catch(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
