//! The time in which a leader may send requests.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use async_trait::async_trait;
use bytes::Bytes;
use kube::Client;
use tokio::sync::watch;
use tokio::time::Instant;
use zaffre_arm::{Transport, TransportError};

/// Holds back requests outside the term.
///
/// Exiting at its end is not enough: a process that was frozen runs its waiting tasks in any order when it thaws.
#[derive(Clone)]
pub(crate) struct Term(watch::Sender<Instant>);

impl Default for Term {
    fn default() -> Self {
        Self(watch::Sender::new(Instant::now()))
    }
}

impl Term {
    pub(super) fn end(&self) -> Instant {
        *self.0.borrow()
    }

    pub(super) fn end_at(&self, end: Instant) {
        self.0.send_replace(end);
    }

    /// A request waits rather than fails, so that no pass takes the end of the term for a fault of its object.
    ///
    /// Every step of it is held back, not only the first: it may still be connecting, or pausing before a retry.
    async fn within<T>(&self, request: impl Future<Output = T>) -> T {
        let mut request = pin!(request);
        loop {
            let step = poll_fn(|context| {
                if Instant::now() < self.end() { request.as_mut().poll(context).map(Some) } else { Poll::Ready(None) }
            });
            if let Some(answer) = step.await {
                return answer;
            }
            self.0.subscribe().wait_for(|end| Instant::now() < *end).await.expect("the term holds the sender");
        }
    }

    pub fn guard_client(&self, client: Client) -> Client {
        let (term, namespace) = (self.clone(), client.default_namespace().to_owned());
        let send = move |request| {
            let (term, client) = (term.clone(), client.clone());
            async move { term.within(client.send(request)).await }
        };
        Client::new(tower::service_fn(send), namespace)
    }

    pub fn guard_transport(&self, transport: Arc<dyn Transport>) -> Arc<dyn Transport> {
        Arc::new(Guarded { term: self.clone(), transport })
    }
}

struct Guarded {
    term: Term,
    transport: Arc<dyn Transport>,
}

#[async_trait]
impl Transport for Guarded {
    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, TransportError> {
        self.term.within(self.transport.exchange(request)).await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use futures::FutureExt as _;
    use kube::client::Body;
    use kube::client::retry::RetryPolicy;

    use super::*;

    struct Answering;

    #[async_trait]
    impl Transport for Answering {
        async fn exchange(&self, _: http::Request<Bytes>) -> Result<http::Response<Bytes>, TransportError> {
            Ok(http::Response::default())
        }
    }

    #[tokio::test(start_paused = true)]
    async fn requests_leave_only_within_the_term() {
        let term = Term::default();
        let transport = term.guard_transport(Arc::new(Answering));
        let is_sent = || transport.exchange(http::Request::default()).now_or_never().is_some();
        assert!(!is_sent());
        term.end_at(Instant::now() + Duration::from_secs(10));
        assert!(is_sent());
        tokio::time::advance(Duration::from_secs(10)).await;
        assert!(!is_sent());
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_the_client_would_try_again_after_the_term_is_not() {
        let tries = Arc::new(AtomicUsize::new(0));
        let counted = tries.clone();
        let busy = tower::service_fn(move |_| {
            counted.fetch_add(1, Ordering::Relaxed);
            std::future::ready(http::Response::builder().status(429).header("Retry-After", 4).body(Body::empty()))
        });
        let retrying = tower::ServiceBuilder::new().map_err(tower::BoxError::from).service(busy);
        let client = Client::new(tower::retry::Retry::new(RetryPolicy::server_retry(), retrying), "default");
        let term = Term::default();
        term.end_at(Instant::now() + Duration::from_secs(10));
        let client = term.guard_client(client);
        let request = client.send(http::Request::new(Body::empty()));
        assert!(tokio::time::timeout(Duration::from_mins(1), request).await.is_err());
        assert_eq!(tries.load(Ordering::Relaxed), 3);
    }
}
