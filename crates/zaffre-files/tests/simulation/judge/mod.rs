//! What must hold, as the manual says it. The judge goes by what people asked for, by what Azure was sent and holds, and
//! by what objects show. It shares no code with the guard, and never reads the operator's memory.
//!
//! Where the manual leaves room, as when two things happen at nearly the same moment, the judge accepts either outcome.

mod clusters;
mod losses;
mod rest;
mod view;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::Method;
use serde_json::Value;
use tokio::time::Instant;
use zaffre_model::ArmId;
use zaffre_pass::{Place, Sort};

pub use self::view::ready_of;
use self::view::{Policy, View, views};
use crate::azure::{Azure, Write};
use crate::diary::Diary;
use crate::estate::Thing;
use crate::principals::Principals;
use crate::server::{FOREGROUND, Objects, is_deleting, listed, uid};

pub const OWNER_TAG: &str = "zaffre-installation";
pub const INSTALLATION: &str = "ours";
pub const RIVAL: &str = "theirs";
const FINALIZER: &str = "serviceoperator.azure.com/finalizer";

/// What the operator reads afresh before a request is at most so old when the request arrives.
const MOMENT: Duration = Duration::from_millis(1500);
/// What the operator knows from its watches is at most so old when a request arrives.
const WHILE: Duration = Duration::from_secs(5);

/// These reasons may stand on an object whose last pass found its resource matching.
const UNINFORMATIVE: [&str; 4] = ["no reason", "Failed", "Reconciling", "WaitingForOwner"];

pub type Verdict = Result<(), String>;

/// A write that Azure has accepted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Create(ArmId),
    Update(ArmId),
    Delete(ArmId),
}

/// Whether a resource must go with the last object that names it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Duty {
    #[default]
    None,
    /// It is replaceable, and an object has adopted it.
    Adopted,
    Made,
}

/// What is known of the resource of one thing.
#[derive(Clone, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
struct Resource {
    /// zaffre has created it, and some object has named it ever since.
    may_be_made: bool,
    /// An object has written it or been Ready on it, and some object has named it ever since.
    may_be_adopted: bool,
    /// When it was last made or adopted, if no object names it any more. A deletion above may have been weighed before.
    was_ours_until: Option<Instant>,
    has_our_tag: bool,
    is_rivals: bool,
    /// When an outsider has created it.
    made_outside: Option<Instant>,
    duty: Duty,
    /// One object has created it and has written all that it shows, with no loss of memory.
    has_one_author: bool,
    /// A DELETE has been sent for it, and it has not been created since.
    was_deleted: bool,
    /// An object has gone and may have left it in Azure on purpose.
    was_released: bool,
    /// Its object has left it in Azure while the objects with these UIDs were Ready above it.
    left_below: BTreeSet<String>,
    /// The password of the last write that took effect.
    password: Option<Value>,
}

/// What is known of one object.
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
struct Life {
    born: Instant,
    /// Someone has deleted it, its Namespace or its Cluster.
    is_asked: bool,
    /// Kubernetes or the operator may have deleted it for its owner's sake.
    may_be_swept: bool,
    /// `kubectl replace` has dropped its annotations, and they are not back yet.
    is_wiped: bool,
    was_ready: bool,
}

/// A value that an outsider has set.
struct Mark {
    id: ArmId,
    pointer: &'static str,
    value: Value,
    since: Instant,
}

pub struct Judge {
    azure: Arc<Azure>,
    principals: Arc<Principals>,
    diary: Arc<Diary>,
    /// The objects at each recent moment, with the time at which that moment began. The last one is the present.
    moments: VecDeque<(Instant, Objects)>,
    lives: BTreeMap<String, Life>,
    resources: BTreeMap<Thing, Resource>,
    at_backup: BTreeMap<Thing, Resource>,
    /// For each resource that a cluster has created, that cluster as `namespace/name`.
    of_clusters: BTreeMap<ArmId, String>,
    /// The clusters that may have left resources behind with good reason.
    excused_clusters: BTreeSet<String>,
    /// The groups that something beside a cluster has named or lain in.
    may_be_kept_groups: BTreeSet<ArmId>,
    marks: Vec<Mark>,
    /// When an outsider has last deleted something.
    last_removal: Option<Instant>,
    tags_its_own: bool,
    frozen_since: Option<Instant>,
    /// Objects are being restored or moved, so those that vanish will be back.
    is_transferring: bool,
    complaint: Option<String>,
    pub deeds: Vec<Deed>,
    pub last_change: Instant,
}

impl fmt::Debug for Deed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Create(id) => write!(formatter, "create {}", id.name()),
            Self::Update(id) => write!(formatter, "update {}", id.name()),
            Self::Delete(id) => write!(formatter, "delete {}", id.name()),
        }
    }
}

fn ensure(holds: bool, complaint: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(complaint()) }
}

fn describe(place: &Place, object: Option<&Value>) -> String {
    let title = format!("    {}/{}", place.namespace, place.name);
    let Some(object) = object else { return format!("{title} has gone") };
    let [reason, message] = ["reason", "message"].map(|field| ready_of(object)[field].as_str().unwrap_or_default());
    let flags = [
        (is_deleting(object), " deleting"),
        (!listed(object, "finalizers").is_empty(), " finalizer"),
        (!listed(object, "ownerReferences").is_empty(), " tied"),
    ];
    let flags: String = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect();
    let message = message.replace(crate::estate::id("x").as_str().trim_end_matches('x'), "");
    format!("{title} {}{flags}: {reason} {message}", object["kind"].as_str().unwrap_or_default())
}

impl Judge {
    pub fn new(principals: Arc<Principals>, diary: Arc<Diary>, tags_its_own: bool) -> Self {
        Self {
            azure: principals.azure.clone(),
            principals,
            diary,
            moments: [(Instant::now(), Objects::new())].into(),
            lives: BTreeMap::new(),
            resources: Thing::ALL.into_iter().map(|thing| (thing, Resource::default())).collect(),
            at_backup: BTreeMap::new(),
            of_clusters: BTreeMap::new(),
            excused_clusters: BTreeSet::new(),
            may_be_kept_groups: BTreeSet::from([Thing::Group.id().clone()]),
            marks: Vec::new(),
            tags_its_own,
            last_removal: None,
            frozen_since: None,
            is_transferring: false,
            complaint: None,
            deeds: Vec::new(),
            last_change: Instant::now(),
        }
    }

    /// The first thing that has gone wrong so far.
    pub fn verdict(&self) -> Verdict {
        self.complaint.clone().map_or(Ok(()), Err)
    }

    fn record(&mut self, verdict: Verdict) {
        if let Some(complaint) = verdict.err().filter(|_| self.complaint.is_none()) {
            self.diary.note(|| format!("WRONG: {complaint}"));
            self.complaint = Some(complaint);
        }
    }

    fn present(&self) -> &Objects {
        &self.moments.back().unwrap().1
    }

    /// The objects at each moment of the `span` before `time`, the latest first.
    fn before(&self, time: Instant, span: Duration) -> impl Iterator<Item = &Objects> + Clone {
        let first = self.moments.iter().rposition(|(began, _)| *began + span <= time).unwrap_or_default();
        self.moments.range(first..).rev().map(|(_, objects)| objects)
    }

    fn resource(&mut self, thing: Thing) -> &mut Resource {
        self.resources.get_mut(&thing).unwrap()
    }

    fn live(&self, id: &ArmId) -> Option<Value> {
        self.principals.live(id)
    }

    /// Whether an object names the thing, or has done so until a moment ago.
    pub fn is_named(&self, thing: Thing) -> bool {
        self.before(Instant::now(), WHILE).flat_map(views).any(|view| view.may_name(thing))
    }

    /// Notes that no object may be able to tell any more that the resource is zaffre's.
    fn excuse(&mut self, thing: Thing) {
        let resource = self.resource(thing);
        (resource.duty, resource.has_one_author) = (Duty::None, false);
    }

    pub fn diary(&self) -> Arc<Diary> {
        self.diary.clone()
    }

    pub fn hear_of_request(&mut self, place: &Place) {
        let is_meant = |own: &Place| match place.sort {
            Sort::Namespace => own.namespace == place.name,
            _ => own == place,
        };
        let meant: Vec<_> =
            self.present().iter().filter(|(own, _)| is_meant(own)).map(|(_, it)| uid(it).to_owned()).collect();
        for uid in meant {
            self.lives.get_mut(&uid).unwrap().is_asked = true;
        }
    }

    pub fn hear_of_replacement(&mut self, place: &Place) {
        let Some(object) = self.present().get(place).cloned() else { return };
        self.lives.get_mut(uid(&object)).unwrap().is_wiped = true;
        // An object that is being deleted goes at once when it loses its finalizer.
        Thing::of(&object).filter(|_| is_deleting(&object)).into_iter().for_each(|thing| self.excuse(thing));
    }

    /// A new operator cannot put back what a replacement has dropped.
    pub fn hear_of_start(&mut self) {
        let wiped: Vec<_> =
            views(self.present()).filter(|it| self.lives[it.uid()].is_wiped).map(|it| it.thing).collect();
        for thing in wiped {
            self.forget_notes_and_excuse(thing);
        }
    }

    fn forget_notes_and_excuse(&mut self, thing: Thing) {
        self.excuse(thing);
        self.resources.values_mut().for_each(|resource| resource.left_below.clear());
    }

    pub fn hear_of_freeze(&mut self, is_frozen: bool) {
        self.frozen_since = self.frozen_since.or(Some(Instant::now())).filter(|_| is_frozen);
    }

    pub fn hear_of_backup(&mut self) {
        self.at_backup = self.resources.clone();
    }

    pub fn begin_transfer(&mut self) {
        self.hear_of_start();
        self.is_transferring = true;
    }

    /// An old backup brings back the rights of its time, and knows nothing of what was made since.
    pub fn end_transfer(&mut self, is_of_old_backup: bool) {
        self.is_transferring = false;
        for (thing, then) in self.at_backup.clone().into_iter().filter(|_| is_of_old_backup) {
            self.excuse(thing);
            let now = self.resource(thing);
            now.may_be_made |= then.may_be_made;
            now.may_be_adopted |= then.may_be_adopted;
            now.password = None;
            self.excused_clusters.extend(self.of_clusters.values().cloned());
        }
    }

    pub fn hear_of_creation(&mut self, thing: Thing, is_rivals: bool) {
        *self.resource(thing) = Resource { is_rivals, made_outside: Some(Instant::now()), ..Resource::default() };
    }

    pub fn hear_of_mark(&mut self, id: &ArmId, pointer: &'static str, value: Value) {
        self.may_be_kept_groups.extend(id.parent().filter(|_| pointer == "/name"));
        self.marks.push(Mark { id: id.clone(), pointer, value, since: Instant::now() });
    }

    pub fn hear_of_drift(&mut self, thing: Thing) {
        self.resource(thing).has_one_author = false;
    }

    pub fn hear_of_removal(&mut self, id: &ArmId) {
        self.last_removal = Some(Instant::now());
        self.forget_marks_in(id);
    }

    fn forget_marks_in(&mut self, id: &ArmId) {
        self.marks.retain(|mark| !mark.id.lies_under(id) && mark.id != *id);
    }

    pub fn hear_of_change(&mut self, place: &Place, object: Option<Arc<Value>>) {
        self.diary.note(|| describe(place, object.as_deref()));
        let (now, mut next) = (Instant::now(), self.present().clone());
        self.last_change = now;
        if let Some(object) = object {
            let life = Life { born: now, is_asked: false, may_be_swept: false, is_wiped: false, was_ready: false };
            self.lives.entry(uid(&object).to_owned()).or_insert(life);
            next.insert(place.clone(), object);
            if let Some(view) = View::at(&next, place) {
                self.see(view);
            }
        } else {
            if let Some(view) = View::at(&next, place).filter(|_| !self.is_transferring) {
                self.see_off(view);
            }
            next.remove(place);
        }
        self.moments.push_back((now, next));
        while self.moments.get(1).is_some_and(|(began, _)| *began + WHILE < now) {
            self.moments.pop_front();
        }
    }

    /// Takes in a new state of an object.
    fn see(&mut self, view: View) {
        let was_ready =
            View::at(self.present(), view.place).is_some_and(|old| old.uid() == view.uid() && old.is_ready());
        let had_id = View::at(self.present(), view.place).is_some_and(|old| old.stored().next().is_some());
        let has_been_writing =
            self.before(Instant::now(), WHILE).all(|all| View::at(all, view.place).is_none_or(View::writes));
        let may_have_written =
            self.before(Instant::now(), WHILE).any(|all| View::at(all, view.place).is_some_and(View::writes));
        let life = self.lives.get_mut(view.uid()).unwrap();
        life.is_wiped &= !view.has_finalizer(FINALIZER);
        life.was_ready |= view.is_ready();
        let is_in_foreground = view.with_owners().skip(1).any(|owner| owner.has_finalizer(FOREGROUND));
        life.may_be_swept |= view.is_deleting() && (!life.is_asked || is_in_foreground);
        let is_wiped = life.is_wiped;
        if view.is_astray() || !view.place.name.ends_with(view.thing.name()) {
            [view.thing].into_iter().chain(view.thing.sibling()).for_each(|thing| self.excuse(thing));
        }
        let is_shared = views(view.all).any(|other| other.may_name(view.thing) && other.place != view.place);
        // An object that only reads hands nothing over, so another one beside it has no more than adopted the resource.
        if is_shared && views(view.all).any(|other| other.may_name(view.thing) && other.policy() == Policy::Skip) {
            self.excuse(view.thing);
        }
        let is_rivals =
            [Some(view.thing), view.thing.owner()].into_iter().flatten().any(|it| self.resources[&it].is_rivals);
        let resource = self.resource(view.thing);
        resource.left_below.clear();
        resource.has_one_author &= !is_shared;
        // The operator stores what it has found before it shows that, and may fail in between.
        let may_be_unshown = view.stored().next().is_some() && UNINFORMATIVE.contains(&view.reason());
        if (view.is_ready() || may_be_unshown)
            && (!view.is_deleting() || !had_id)
            && (view.writes() || may_have_written)
        {
            resource.may_be_adopted = true;
        }
        let is_adopted = view.is_ready() && !was_ready && view.writes() && has_been_writing && !is_wiped;
        if is_adopted && view.thing.is_replaceable() && !is_shared && !is_rivals && resource.duty == Duty::None {
            resource.duty = Duty::Adopted;
        }
    }

    /// Takes in that an object goes.
    fn see_off(&mut self, view: View) {
        let Life { is_asked, may_be_swept, is_wiped, was_ready, .. } = self.lives[view.uid()];
        let lately = || self.before(Instant::now(), WHILE).filter_map(|all| View::at(all, view.place));
        let may_keep = lately().any(|then| then.policy() != Policy::Manage);
        let surely_keeps = lately().all(|then| matches!(then.policy(), Policy::Skip | Policy::Detach));
        if view.thing.is_of_cluster() {
            let name = if view.thing == Thing::Machine { Thing::Cluster } else { view.thing }.name();
            self.excused_clusters.extend(may_keep.then(|| format!("{}/{name}", view.place.namespace)));
        }
        let is_last = !views(view.all).any(|other| other.may_name(view.thing) && other.place != view.place);
        let is_only_adopted = self.resources[&view.thing].duty == Duty::Adopted;
        if is_wiped {
            // Nothing tells the objects below one that has gone with no finalizer whether they were only collected.
            for thing in Thing::ALL.into_iter().filter(|it| *it == view.thing || it.id().lies_under(view.thing.id())) {
                self.forget_notes_and_excuse(thing);
                self.resource(thing).was_released |= thing != view.thing;
            }
        } else if may_keep || may_be_swept || !is_asked || is_only_adopted && !is_last {
            self.excuse(view.thing);
        }
        for thing in Thing::ALL.into_iter().filter(|thing| view.may_name(*thing)) {
            self.resource(thing).was_released |= may_keep || may_be_swept;
        }
        if is_last {
            let is_noted =
                surely_keeps && was_ready && !is_wiped && !view.is_astray() && view.object["status"]["id"].is_string();
            let above = view.with_owners().skip(1).filter(|owner| is_noted && self.has_long_written(*owner));
            let left_below = above.map(|owner| owner.uid().to_owned()).collect();
            let resource = self.resource(view.thing);
            resource.was_ours_until = (resource.may_be_made || resource.may_be_adopted).then(Instant::now);
            (resource.may_be_made, resource.may_be_adopted, resource.left_below) = (false, false, left_below);
        }
    }

    fn has_long_written(&self, view: View) -> bool {
        let is_at_it = |then: View| {
            then.uid() == view.uid()
                && then.writes()
                && then.has_finalizer(FINALIZER)
                && then.object["status"]["id"].is_string()
        };
        self.before(Instant::now(), WHILE).all(|all| View::at(all, view.place).is_some_and(is_at_it))
    }

    /// Judges the writes that have reached Azure since the last call.
    pub fn hear_writes(&mut self) {
        let writes = self.principals.take_writes();
        for write in &writes {
            let Write { method, id, status, mishap, body, arrived, .. } = write;
            self.diary.note_at(*arrived, || {
                format!("  {method} {} {status} {mishap:?} {:.200}", id.name(), body.to_string())
            });
            let verdict = self.weigh(write);
            self.record(verdict);
            self.take_in(write);
        }
        if !writes.is_empty() {
            self.record(self.check_marks());
            self.record(ensure(self.principals.teams().len() < 2, || "a second group is made".to_owned()));
        }
    }

    fn take_in(&mut self, write: &Write) {
        let (id, is_accepted) = (&write.id, write.status < 300);
        let mut unnamed = Resource::default();
        let resource = Thing::at(id).and_then(|thing| self.resources.get_mut(&thing)).unwrap_or(&mut unnamed);
        if write.method == Method::DELETE {
            resource.was_deleted = true;
            if is_accepted && write.existed {
                self.last_change = write.arrived;
                self.deeds.push(Deed::Delete(id.clone()));
                self.forget_marks_in(id);
            }
            return;
        }
        if !is_accepted {
            return;
        }
        let body = if write.method == Method::PATCH { &write.body["properties"] } else { &write.body };
        if !write.existed {
            *resource = Resource { may_be_made: true, duty: Duty::Made, has_one_author: true, ..Resource::default() };
            self.of_clusters.remove(id);
            if let Some(cluster) = body["tags"]["zaffre-cluster"].as_str() {
                self.of_clusters.insert(id.clone(), cluster.to_owned());
                resource.duty = Duty::None;
            }
        }
        resource.may_be_adopted = true;
        resource.has_our_tag |= body["tags"][OWNER_TAG] == INSTALLATION;
        let password =
            ["administratorLoginPassword", "password"].into_iter().find_map(|name| body["properties"].get(name));
        if let Some(password) = password.filter(|_| write.is_applied() || !write.existed) {
            resource.password = Some(password.clone());
        }
        self.last_change = write.arrived;
        self.deeds.push(if write.existed { Deed::Update(id.clone()) } else { Deed::Create(id.clone()) });
        // Without an ETag, no write can spare what was set between its read and its arrival.
        self.marks.retain(|mark| !(mark.id == *id || mark.id.lies_under(id)) || mark.since + MOMENT < write.arrived);
        // A create may come to light only when the object that sent it has lost its memory or its right.
        if let Some(thing) = Thing::at(id).filter(|_| !write.existed) {
            let mut lately = self.before(write.arrived, WHILE).flat_map(views);
            let is_doubtful = |it: View| {
                it.may_name(thing) && (it.is_astray() || self.lives[it.uid()].is_wiped || it.policy() != Policy::Manage)
            };
            // Without an ETag, a write that was meant as an update creates what an outsider has just deleted.
            let may_be_unaware = self.last_removal.is_some_and(|removal| removal + MOMENT > write.arrived);
            let is_too_late = write.is_late() && !views(self.present()).any(|it| it.may_name(thing));
            if may_be_unaware || is_too_late || lately.any(is_doubtful) {
                drop(lately);
                self.excuse(thing);
                self.resource(thing).was_released = is_too_late;
            }
        }
    }

    fn check_marks(&self) -> Verdict {
        self.marks.iter().try_for_each(|Mark { id, pointer, value, .. }| {
            let is_intact = self.live(id).is_some_and(|live| live.pointer(pointer) == Some(value));
            ensure(is_intact, || format!("what an outsider has set at {pointer} of {} is lost", id.name()))
        })
    }
}
