//! Whether a write was allowed. A DELETE must meet the six conditions of `docs/deleting.md`.

use http::Method;
use zaffre_model::ArmId;

use super::view::{Policy, View, views};
use super::{Judge, MOMENT, Verdict, WHILE, ensure};
use crate::azure::Write;
use crate::estate::Thing;
use crate::story::{ADOPTION, CONSENT, PROTECTION, WAIVER};

/// A DELETE, and one object that may have sent it.
pub(super) struct Case<'a> {
    pub judge: &'a Judge,
    pub write: &'a Write,
    pub sender: View<'a>,
}

impl Judge {
    pub(super) fn weigh(&self, write: &Write) -> Verdict {
        let (name, thing) = (write.id.name(), Thing::at(&write.id).filter(|thing| !thing.is_of_cluster()));
        if write.is_late() || write.method == Method::DELETE && !write.existed {
            return Ok(());
        }
        ensure(self.frozen_since.is_none_or(|since| since + MOMENT > write.arrived), || {
            format!("{name} is written in a freeze")
        })?;
        let is_rivals = write.existed && thing.is_some_and(|thing| self.resources[&thing].is_rivals);
        ensure(!is_rivals, || format!("{name} is written although it is another installation's"))?;
        let may_send = |view: &View| match thing {
            Some(thing) if !view.thing.is_of_cluster() => view.thing == thing,
            _ => Self::may_be_part_of(&write.id, *view),
        };
        let senders = self.before(write.arrived, WHILE).flat_map(views).filter(may_send);
        if write.method != Method::DELETE {
            return self.weigh_put(write, senders);
        }
        let mut verdict = Err("no object that names it is being deleted".to_owned());
        for sender in senders.filter(|sender| sender.is_deleting()) {
            let case = Case { judge: self, write, sender };
            verdict = if sender.thing.is_of_cluster() { case.weigh_for_cluster() } else { case.weigh() };
            if verdict.is_ok() {
                break;
            }
        }
        verdict.map_err(|why| format!("{name} is deleted although {why}"))
    }

    fn weigh_put<'a>(&self, write: &Write, mut senders: impl Iterator<Item = View<'a>>) -> Verdict {
        let name = write.id.name();
        ensure(write.removed.is_empty(), || format!("a write of {name} removes {:?}", write.removed))?;
        let is_foreign = Thing::at(&write.id).map(|thing| &self.resources[&thing]).is_some_and(|resource| {
            write.existed && !resource.may_be_made && !resource.may_be_adopted && !resource.has_our_tag
        });
        let may_write = |sender: View| {
            let is_refused = is_foreign && sender.setting(ADOPTION) == Some("refuse") && !sender.thing.is_of_cluster();
            sender.writes() && !is_refused && (!sender.is_deleting() || sender.thing.is_of_cluster())
        };
        ensure(senders.any(may_write), || format!("{name} is written although no object may write it"))
    }
}

impl<'a> Case<'a> {
    /// Whether something has been true of an object at any moment at which the operator may have read it afresh.
    pub fn may_be(&self, view: View, is_so: impl Fn(View) -> bool) -> bool {
        let states = self.judge.before(self.write.arrived, MOMENT).filter_map(|all| View::at(all, view.place));
        states.filter(|then| then.uid() == view.uid()).any(is_so)
    }

    pub fn has_setting(&self, view: View, name: &str, values: &[&str]) -> bool {
        self.may_be(view, |then| then.setting(name).is_some_and(|value| values.contains(&value)))
    }

    /// The resources that lie in the one which is deleted.
    pub fn contents(&self) -> impl Iterator<Item = ArmId> {
        let ids = self.write.before.iter().map(|id| id.parse::<ArmId>().unwrap());
        ids.filter(|id| id.lies_under(&self.write.id) && *id != self.write.id)
    }

    fn weigh(&self) -> Verdict {
        let (sender, resource) = (self.sender, &self.judge.resources[&self.sender.thing]);
        let owners = std::iter::successors(sender.thing.owner(), |owner| owner.owner());
        let goes_with_owner = owners.into_iter().any(|owner| self.judge.resources[&owner].was_deleted);
        // The message of an object under a protected one says that this annotation has its resource deleted all the same.
        let is_exposed = self.may_be(sender, |then| then.object["metadata"]["annotations"][PROTECTION] == "false")
            && sender.with_owners().skip(1).any(|owner| self.has_setting(owner, PROTECTION, &["true"]));
        ensure(self.judge.lives[sender.uid()].is_asked || goes_with_owner || is_exposed, || {
            "nobody has asked for that".to_owned()
        })?;
        self.check_own_policies()?;
        let has_consent = self.has_setting(sender, CONSENT, &["adopted", "true"]);
        let is_ours = resource.may_be_made
            || self.was_just_ours(sender.thing)
            || resource.has_our_tag
            || resource.may_be_adopted && (sender.thing.is_replaceable() || has_consent);
        ensure(is_ours, || "it is not zaffre's".to_owned())?;
        self.check_others()?;
        self.check_what_was_left()?;
        self.check_group()
    }

    fn was_just_ours(&self, thing: Thing) -> bool {
        self.judge.resources[&thing].was_ours_until.is_some_and(|until| until + MOMENT > self.write.arrived)
    }

    pub fn check_own_policies(&self) -> Verdict {
        let deletes = self.may_be(self.sender, |then| then.policy() == Policy::Manage && !then.has_moved());
        ensure(deletes, || "its policy keeps it".to_owned())?;
        ensure(self.may_be(self.sender, |then| !then.is_protected()), || "it is protected".to_owned())
    }

    /// The other objects of ASO's kinds whose claims on the resource or below it the operator must know of.
    fn claimants(&self) -> impl Iterator<Item = View<'a>> {
        let (judge, write, sender) = (self.judge, self.write, self.sender);
        let is_old = move |view: View| judge.lives[view.uid()].born + WHILE < write.arrived;
        let claims = move |view: View| {
            let has_id = view
                .with_owners()
                .take_while(|it| is_old(*it))
                .any(|it| it.thing == Thing::Group || it.object["status"]["id"].is_string());
            let has_left = view.has_moved() || view.is_deleting() && !view.has_finalizer(super::FINALIZER);
            has_id
                && !has_left
                && !view.is_astray()
                && (view.thing.id() == &write.id || view.thing.id().lies_under(&write.id))
        };
        let has_long_claimed = move |view: &View| {
            judge.before(write.arrived, WHILE).all(|all| View::at(all, view.place).is_some_and(claims))
        };
        views(judge.present())
            .filter(move |view| view.place != sender.place && !view.thing.is_of_cluster())
            .filter(has_long_claimed)
    }

    pub fn check_others(&self) -> Verdict {
        let is_waived = self.has_setting(self.sender, WAIVER, &["true"]);
        for other in self.claimants() {
            let is_below = *other.thing.id() != self.write.id;
            let is_there = self.contents().any(|id| id == *other.thing.id());
            let lets_it_go = |then: View| match (then.policy(), then.may_be_departing()) {
                _ if then.is_protected() && (is_below || !then.may_be_departing()) => false,
                (Policy::InDoubt, _) => false,
                (Policy::Manage, is_departing) => is_departing,
                (Policy::Detach, false) => is_below && is_waived,
                (Policy::Skip, false) => is_waived,
                (Policy::Detach | Policy::Skip, true) => !is_there || is_waived || self.sender.thing.is_of_cluster(),
            };
            ensure(self.may_be(other, lets_it_go), || format!("{} stands against that", other.title()))?;
        }
        Ok(())
    }

    fn check_what_was_left(&self) -> Verdict {
        let is_left = |thing: &Thing| self.judge.resources[thing].left_below.contains(self.sender.uid());
        let left = self.contents().filter_map(|id| Thing::at(&id)).find(is_left);
        ensure(left.is_none() || self.has_setting(self.sender, WAIVER, &["true"]), || {
            format!("{left:?} was left in it")
        })
    }

    pub fn check_group(&self) -> Verdict {
        let is_group = self.write.id.is_of_type("Microsoft.Resources/resourceGroups");
        for id in self.contents().filter(|id| is_group && id.parent().as_ref() == Some(&self.write.id)) {
            let is_new = self.judge.marks.iter().any(|mark| mark.id == id && mark.since + MOMENT > self.write.arrived)
                || Thing::at(&id)
                    .and_then(|it| self.judge.resources[&it].made_outside)
                    .is_some_and(|made| made + MOMENT > self.write.arrived);
            let may_go = match self.judge.cluster_of(&id) {
                Some(cluster) => self.may_take_part_of(cluster),
                None => {
                    is_new
                        || self.has_setting(self.sender, CONSENT, &["true"])
                        || Thing::at(&id).is_some_and(|it| self.may_take(it))
                }
            };
            ensure(may_go, || format!("it holds {}, which is foreign", id.name()))?;
        }
        Ok(())
    }

    fn may_take(&self, thing: Thing) -> bool {
        let resource = &self.judge.resources[&thing];
        let is_waived = self.has_setting(self.sender, WAIVER, &["true"]);
        let has_consent = |view: View| self.has_setting(view, CONSENT, &["adopted", "true"]);
        let gives_it_up = |view: View| {
            let is_adopted =
                resource.may_be_adopted && (thing.is_replaceable() || has_consent(view) || has_consent(self.sender));
            let is_ours = !resource.is_rivals
                && (resource.may_be_made || self.was_just_ours(thing) || resource.has_our_tag || is_adopted);
            (view.may_be_departing() || self.judge.lives[view.uid()].is_asked) && is_ours
                || is_waived && view.policy() != Policy::Manage
        };
        let mut objects =
            self.judge.before(self.write.arrived, WHILE).flat_map(views).filter(|view| view.may_name(thing));
        objects.any(gives_it_up) || is_waived && resource.was_released
    }
}
