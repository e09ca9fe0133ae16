//! `zaffre tree --watch`.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt as _, stream};
use kube::api::DynamicObject;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client, ResourceExt as _};
use serde_json::{Value, json};
use zaffre_command::terminal::{self, Screen};

use super::{Format, Listing, View, explain};

/// Changes come in bursts, which are drawn once.
const GATHERING: Duration = Duration::from_millis(250);
const AFTER_A_FAILURE: Duration = Duration::from_secs(5);
const CLEAR_SCREEN: &str = "\u{1b}[H\u{1b}[2J";

type News = Result<Event<DynamicObject>, watcher::Error>;
type ByName = BTreeMap<(Option<String>, String), Value>;

/// Ends only when the reader has left.
pub(super) async fn follow(client: &Client, view: &View) -> anyhow::Result<()> {
    let apis = view.kinds.iter().map(|kind| match &view.namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &kind.resource),
        None => Api::all_with(client.clone(), &kind.resource),
    });
    let mut news =
        stream::select_all(apis.enumerate().map(|(at, api)| news_of(api).map(move |news| (at, news)).boxed()));
    let mut kinds: Vec<_> = view.kinds.iter().map(|_| Watched::default()).collect();
    let mut shown = None;
    while let Some(first) = news.next().await {
        let mut burst = pin!(stream::iter([first]).chain(news.by_ref().take_until(tokio::time::sleep(GATHERING))));
        while let Some((at, news)) = burst.next().await {
            kinds[at].take(news);
        }
        // Before every kind has answered, objects would pass for missing.
        let Some(listings) = kinds.iter().map(Watched::listing).collect::<Option<Vec<_>>>() else { continue };
        let frame = frame(view, &listings);
        if shown.as_ref() != Some(&frame) {
            let between = if shown.is_some() { "\n" } else { "" };
            let lead = if io::stdout().is_terminal() { CLEAR_SCREEN } else { between };
            if !terminal::print_to_reader(format_args!("{lead}{frame}"))? {
                break;
            }
            shown = Some(frame);
        }
    }
    Ok(())
}

/// Warnings are part of it, so that they stay in sight for as long as they hold.
fn frame(view: &View, listings: &[Listing]) -> String {
    let tree = view.draw(listings);
    let is_empty = tree.is_none() && listings.iter().any(Result::is_ok);
    let warnings = view.warnings(listings).into_iter().map(|warning| format!("warning: {warning}"));
    let (lead, hanging) = if matches!(view.format, Format::Mermaid) { ("%% ", "%%   ") } else { ("", "  ") };
    let remarks = is_empty.then(|| view.nothing_found()).into_iter().chain(warnings);
    let lines = remarks.flat_map(|remark| Screen::of(&io::stdout()).wrap(lead, hanging, &remark));
    lines.fold(tree.unwrap_or_default(), |text, line| text + &line + "\n")
}

/// After a failure it begins again with a list, since a watch that resumes gives no sign of it.
fn news_of(api: Api<DynamicObject>) -> impl Stream<Item = News> {
    let begin = move || watcher(api.clone(), watcher::Config::default()).boxed();
    stream::unfold((begin(), begin, false), async |(mut events, begin, has_failed)| {
        if has_failed {
            tokio::time::sleep(AFTER_A_FAILURE).await;
        }
        let news = events.next().await?;
        // The watcher itself lists again when the server has forgotten where it was.
        let has_failed = news.as_ref().is_err_and(|error| !is_expiry(error));
        Some((news, (if has_failed { begin() } else { events }, begin, has_failed)))
    })
}

fn is_expiry(error: &watcher::Error) -> bool {
    matches!(error, watcher::Error::WatchError(status) if status.code == 410)
}

#[derive(Default)]
struct Watched {
    /// None until the first list has ended.
    known: Option<Result<ByName, String>>,
    listing: ByName,
}

impl Watched {
    fn take(&mut self, news: News) {
        let name = |object: &DynamicObject| (object.namespace(), object.name_any());
        match (news, &mut self.known) {
            (Ok(Event::Init), _) => self.listing.clear(),
            (Ok(Event::InitApply(object)), _) => _ = self.listing.insert(name(&object), json!(object)),
            (Ok(Event::InitDone), known) => *known = Some(Ok(std::mem::take(&mut self.listing))),
            (Ok(Event::Apply(object)), Some(Ok(known))) => _ = known.insert(name(&object), json!(object)),
            (Ok(Event::Delete(object)), Some(Ok(known))) => _ = known.remove(&name(&object)),
            (Err(error), known) if !is_expiry(&error) => {
                *known = Some(Err(match error {
                    watcher::Error::InitialListFailed(cause) | watcher::Error::WatchStartFailed(cause) => {
                        explain(&zaffre_kube::api_error(cause))
                    }
                    other => other.to_string(),
                }));
            }
            _ => {}
        }
    }

    fn listing(&self) -> Option<Listing<'_>> {
        Some(self.known.as_ref()?.as_ref().map(|known| known.values().collect()).map_err(String::clone))
    }
}
